"""A race in which Fermat's chance is unknown, with a Beta belief in it."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import sympy
from flint import arb, fmpq

from exactprob import limits
from exactprob.derivation import Step, step
from exactprob.kernels import points, race
from exactprob.numbers.balls import precision, working_bits
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.numbers.writing import rational
from exactprob.problems.fermat.chances import BetaPrior
from exactprob.problems.fermat.race import Endings, Race, tickets
from exactprob.rendering.words import words
from exactprob.symbolic.fields import Field
from exactprob.symbolic.inert import BetaRatio, binomial, rising_ratio
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum


@dataclass
class PriorRace(Race):
    prior: BetaPrior

    def __post_init__(self) -> None:
        super().__post_init__()
        # The belief at the present score.
        self.alpha, self.beta = self.prior.alpha + self.a, self.prior.beta + self.b

    def expressions(self) -> tuple[Size, ...]:
        return *self.sizes(), self.prior.alpha, self.prior.beta

    def _rationals(self) -> tuple[fmpq, fmpq] | None:
        if not (self.alpha.is_Rational and self.beta.is_Rational):
            return None
        return fmpq(self.alpha.p, self.alpha.q), fmpq(self.beta.p, self.beta.q)

    def _is_even(self) -> bool:
        return bool(self.r == self.s and self.alpha == self.beta)

    def solve(self, method: str | None) -> Ratio | None:
        if self._is_even():
            return 1, 2
        if (belief := self._rationals()) is None or method == "dp":
            return None
        return points.with_prior(self.r, self.s, *belief, negative=method != "binomial")

    def odds(self) -> tuple[Field, race.Odds]:
        field = Field([self.alpha, self.beta])
        alpha, beta = field.element(self.alpha), field.element(self.beta)
        unit = alpha.denominator * beta.denominator
        win, lose = alpha.numerator * beta.denominator, beta.numerator * alpha.denominator
        return field, lambda wins, losses: (win + wins * unit, lose + losses * unit)

    def enclose(self) -> arb:
        if self._is_even():
            return arb(0.5)
        with precision(working_bits() + points.guard_bits(self.r + self.s)):
            return points.prior_enclosure(self.r, self.s, enclose(self.alpha), enclose(self.beta))

    def endings(self) -> Endings:
        if (belief := self._rationals()) is None:
            return super().endings()
        r, s, (alpha, beta) = self.r, self.s, belief
        limits.require(points.prior_endings_cost(r + s, alpha, beta), "the distribution")
        return (
            list(map(rational, points.prior_endings(r, s, alpha, beta))),
            list(map(rational, points.prior_endings(s, r, beta, alpha))),
        )

    def summed(self, form: str, j: sympy.Symbol, names: Names) -> sympy.Expr:
        r, s = sympy.S(self.r), sympy.S(self.s)
        if form == "negative_binomial":
            chance = rising_ratio(self.alpha, self.beta, r, j)
            return FiniteSum(binomial(r - 1 + j, j) * chance, (j, 0, s - 1))
        games = r + s - 1
        chance = (BetaRatio if form == "beta" else rising_ratio)(
            self.alpha, self.beta, j, games - j
        )
        return FiniteSum(binomial(games, j) * chance, (j, r, games))

    def rules(self) -> str:
        return words(
            "Fermat has the same chance in every game, but it is unknown: before the first game "
            "it has a Beta distribution with parameters {alpha} and {beta}.",
            alpha=self.prior.alpha,
            beta=self.prior.beta,
        )

    def closing_steps(self, answer: sympy.Symbol, names: Names) -> Iterator[Step]:
        j = names.index("j")
        yield step(
            names.symbol("alpha_1"),
            self.alpha,
            "Fermat's wins so far add to the belief's first parameter, which must be positive.",
        )
        yield step(
            names.symbol("beta_1"), self.beta, "Pascal's add to the second, which must be too."
        )
        reasons = {
            "beta": "Averaging the chance of enough wins over that belief gives Beta functions.",
            "binomial": "Their ratios are rising factorials, written with a subscript.",
            "negative_binomial": f"Equally, Fermat's last win comes after {j} losses, fewer than "
            "Pascal needs.",
        }
        for form, reason in reasons.items():
            yield step(answer, self.summed(form, j, names), reason)

    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        # Polya's urn gives each sequence of results the chance that the belief gives it.
        (alpha, of_alpha), (beta, of_beta) = tickets(self.alpha), tickets(self.beta)
        unit, win = of_alpha * of_beta, alpha * of_beta
        lots = win + beta * of_alpha
        return lambda wins, losses: (
            generator.randrange(lots + (wins + losses) * unit) < win + wins * unit
        )
