"""Plots and live explorers. Each plot draws on ``ax``, or on a new figure, and returns the Axes."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    from exactprob.errors import MissingExtraError

    raise MissingExtraError("matplotlib", "plot") from error

from exactprob.plot.checks import report, simulation
from exactprob.plot.curves import distribution, probability
from exactprob.plot.diagrams import chain
from exactprob.plot.explorer import explore
from exactprob.plot.grids import board, scores
from exactprob.plot.policies import policy

__all__ = [
    "board",
    "chain",
    "distribution",
    "explore",
    "policy",
    "probability",
    "report",
    "scores",
    "simulation",
]
