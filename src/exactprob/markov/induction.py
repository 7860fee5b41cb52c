"""Backward induction: a state in no cycle is worth the best of its actions."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from exactprob.markov.model import Model
from exactprob.markov.scc import sweep
from exactprob.progress import Deadline


def backward_induction(
    model: Model,
    values: list[Any],
    higher_and_lower: tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]],
    iterate: Callable[[Sequence[int]], list[Any]],
    infinite: Collection[int] = (),
) -> None:
    """Fill in the values, which start at 0.

    ``iterate`` gives those of an SCC, or of a state next to an infinity.
    """
    first, signs, (higher, lower) = model.first_action, model.signs, higher_and_lower
    targets, chances, rewards = model.targets, model.chances, model.rewards
    zero = values[0]
    successors = () if model.runs_forward else model.successors

    def solve_state(state: int) -> Any:
        if successors and (
            state in successors[state]
            or (infinite and any(j in infinite for j in successors[state]))
        ):
            return iterate([state])[0]
        best, better = None, higher if signs[state] > 0 else lower
        for action in range(first[state], first[state + 1]):
            total, following = rewards[action], targets[action]
            if len(following) == 1:  # Its chance is 1.
                total += values[following[0]]
            elif not following:
                total += zero
            else:
                for chance, other in zip(chances[action], following):  # noqa: B905  # It is slow.
                    total += chance * values[other]
            best = total if best is None else better(best, total)
        return best

    def solve_scc(members: Sequence[int], _: object, deadline: Deadline) -> list[Any]:
        found = iterate(members)
        deadline.advance(len(members))
        return found

    sweep("finding best play", successors, model.sccs, values, solve_state, solve_scc)
