"""Exact, symbolic probability.

>>> from exactprob import Fermat
>>> Fermat(9, 5).probability()
31/32
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from exactprob.chain.model import Chain
    from exactprob.derivation import Derivation, Step
    from exactprob.distribution import Distribution
    from exactprob.errors import ExactProbError, ParameterError, TooLargeError
    from exactprob.limits import set_limits
    from exactprob.problem import Problem
    from exactprob.problems.board.model import Board
    from exactprob.problems.fermat.chances import BetaPrior
    from exactprob.problems.fermat.model import Fermat
    from exactprob.problems.lonely_cards.model import LonelyCards
    from exactprob.problems.matching.model import Matching
    from exactprob.problems.new21.model import New21
    from exactprob.rendering.document import latex
    from exactprob.verification.check import Check
    from exactprob.verification.report import Report
    from exactprob.verification.simulation import verify_simulation
    from exactprob.verification.verify import verify

__version__ = "0.1.0"

__all__ = [
    "BetaPrior",
    "Board",
    "Chain",
    "Check",
    "Derivation",
    "Distribution",
    "ExactProbError",
    "Fermat",
    "LonelyCards",
    "Matching",
    "New21",
    "ParameterError",
    "Problem",
    "Report",
    "Step",
    "TooLargeError",
    "latex",
    "set_limits",
    "verify",
    "verify_simulation",
]

# Names load on first use, so that `exactprob --help` does not wait for SymPy.
_HOMES = {
    "BetaPrior": "problems.fermat.chances",
    "Board": "problems.board.model",
    "Chain": "chain.model",
    "Check": "verification.check",
    "Derivation": "derivation",
    "Distribution": "distribution",
    "ExactProbError": "errors",
    "Fermat": "problems.fermat.model",
    "LonelyCards": "problems.lonely_cards.model",
    "Matching": "problems.matching.model",
    "New21": "problems.new21.model",
    "ParameterError": "errors",
    "Problem": "problem",
    "Report": "verification.report",
    "Step": "derivation",
    "TooLargeError": "errors",
    "latex": "rendering.document",
    "set_limits": "limits",
    "verify": "verification.verify",
    "verify_simulation": "verification.simulation",
}

if not TYPE_CHECKING:  # Hidden, or type checkers would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name == "plot":
            return import_module("exactprob.plot")
        if name not in _HOMES:
            raise AttributeError(f"module 'exactprob' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"exactprob.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
