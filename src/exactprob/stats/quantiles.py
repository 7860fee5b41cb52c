"""The quantiles of a law, which stay formulas only while they hold a symbol."""

from contextlib import suppress

import sympy
from flint import arb, fmpq
from sympy import Expr

from exactprob.errors import ParameterError, brief
from exactprob.kernels import laws, quantiles
from exactprob.kernels.contests import Value
from exactprob.numbers.balls import precision
from exactprob.numbers.evaluation import Evaluator, Scope
from exactprob.rendering.tex import TexPrinter
from exactprob.stats.formula import ROUGH_BITS, Formula, kernel_of, value_of
from exactprob.stats.kinds import CHANCE
from exactprob.stats.model import Model
from exactprob.symbolic.names import Names


class Quantile(Formula):
    """``ppf`` or ``isf``."""

    @classmethod
    def eval(cls, *args: Expr) -> Expr | None:
        if (edge := cls._at_edge(cls.law(*args[1:]), args[0])) is not None:
            return edge
        if all(arg.is_number for arg in args):
            with suppress(ParameterError):
                return sympy.Integer(cls._search(args, {}))
        return None

    @classmethod
    def _at_edge(cls, model: Model, level: Expr) -> Expr | None:
        if level not in (0, 1):
            return None
        low, high = model.support()
        return low - 1 if (level == 0) == (cls.function == "ppf") else high

    @classmethod
    def _search(cls, args: tuple[Expr, ...], scope: Scope) -> int:
        model = cls.law(*args[1:])

        def setting() -> tuple[laws.Discrete, Value]:
            level = value_of(args[0], scope)
            if CHANCE.is_wrong(level):
                raise ParameterError(f"q must be {CHANCE.wanted}, not {brief(level)}")
            return kernel_of(model, scope), level

        def moments() -> tuple[arb, arb]:
            return arb(value_of(model.mean(), scope)), arb(value_of(model.var(), scope))

        return quantiles.least(setting, moments, upper=cls.function == "isf")

    def evaluate(self, evaluator: Evaluator, scope: Scope) -> Value:
        with precision(ROUGH_BITS):
            level = value_of(self.args[0], scope)
        if level == 0 or level == 1:
            kernel_of(self.model, scope)
            return value_of(self._at_edge(self.model, sympy.S(int(level == 1))), scope)
        return fmpq(self._search(self.args, scope))

    def textbook_parts(self, printer: TexPrinter) -> tuple[str, Expr, str]:
        k, is_upper = Names(self.args).index("k"), self.function == "isf"
        relation = r"\le" if is_upper else r"\ge"
        return (
            rf"\min\biggl\{{{printer.tex(k)} :",
            self.model.shown_tail(k, upper=is_upper),
            rf"{relation} {printer.tex(self.args[0])} \biggr\}}",
        )
