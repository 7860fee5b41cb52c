"""Sparse systems x = b + A x in floats.

An LU factorization cannot be stopped, and on a well-knit graph it fills in for minutes. But there
an iteration converges quickly. So that is tried first, for as long as the factors would take.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import bicgstab, splu

from exactprob.limits import Cost, require
from exactprob.markov.floating.arrays import Array
from exactprob.progress import Progress

_SMALL_SCC = 400  # Such SCCs fill in little if they are left in their order.
_FEW_BRANCHES = 8000
_HUB_MOVES = 64
_BAND_SECONDS, _BAND_BYTES = 3e-10, 3.0  # For each cell times the band's width, and for each cell.
_QUICK_SECONDS = 0.5
# A pivot of 0 can crash SuperLU. So it gets a larger diagonal, and a second solve mends the result.
_DIAGONAL = 1 + 2.0**-44
_CLOSE, _RESTARTS = 2.0**-46, 8
_STEP_SECONDS = 1e-8  # For each move.


def solver(moves: csr_array, largest_scc: int, progress: Progress) -> Callable[[Array], Array]:
    """Return the function from b to x. Where A is nearly singular, x is far off.

    The states come SCC by SCC, each after those that it leads to.
    """
    size, is_in_order = moves.shape[0], largest_scc <= _SMALL_SCC
    cost = Cost(0.0) if is_in_order or moves.nnz - size <= _FEW_BRANCHES else _cost(moves)
    factors = None

    def solve(constants: Array) -> Array:
        nonlocal factors
        if factors is None and cost.seconds > _QUICK_SECONDS:
            if (found := _iterated(moves, constants, cost.seconds, progress)) is not None:
                return found
            require(f"solving {size:,} interlinked states", *cost)
        if factors is None:
            # The diagonal needs no other pivots, and wide panels only slow a sparse matrix.
            order = "NATURAL" if is_in_order else "COLAMD"
            dominant = (eye_array(size, format="csr") * _DIAGONAL - moves).tocsc()
            factors = splu(dominant, order, diag_pivot_thresh=0, relax=1, panel_size=2)
        rough = factors.solve(constants)
        return np.asarray(rough + factors.solve(constants + moves @ rough - rough))

    return solve


def _iterated(
    moves: csr_array, constants: Array, seconds: float, progress: Progress
) -> Array | None:
    """Solve by BiCGSTAB, started again on what is left, since it may break down at any point."""
    size = moves.shape[0]
    matrix, found = eye_array(size, format="csr") - moves, np.zeros(size)
    for _ in range(_RESTARTS):
        residuals = constants - matrix @ found
        if (left := np.abs(residuals).max()) <= _CLOSE * np.abs(found).max():
            return found
        step, failure = bicgstab(
            matrix,
            residuals / left,
            x0=np.full(size, 0.5),  # From 0, a sparse b often breaks it down at once.
            rtol=_CLOSE**0.6,
            maxiter=int(seconds / (_STEP_SECONDS * matrix.nnz)) + 1,
            callback=lambda _: progress.advance(0),
        )
        if failure > 0:  # It ran out of steps.
            break
        found += step * left
    return None


def without_hubs(graph: csr_array) -> tuple[csr_array, int]:
    """Return the undirected graph without the links of states that have many, and their count."""
    links = csr_array(graph + graph.T)
    is_hub = np.diff(links.indptr) > _HUB_MOVES
    links.data = ~(np.repeat(is_hub, np.diff(links.indptr)) | is_hub[links.indices]) * 1.0
    links.eliminate_zeros()
    return links, int(is_hub.sum())


def _cost(moves: csr_array) -> Cost:
    """Estimate the factors by their band in Cuthill and McKee's order. Sure moves add none."""
    links, hubs = without_hubs(moves)
    rank = np.argsort(reverse_cuthill_mckee(links, symmetric_mode=True))
    rows = np.flatnonzero(np.diff(links.indptr))
    farthest = np.minimum.reduceat(rank[links.indices], links.indptr[rows]) if len(rows) else 0
    share = np.mean(np.diff(moves.indptr) > 1)
    widths = np.append(np.maximum(rank[rows] - farthest, 0) * share, np.full(hubs, hubs / 2))
    return Cost(_BAND_SECONDS * share * np.square(widths).sum(), _BAND_BYTES * widths.sum())
