"""A race in which Fermat's chance is unknown, with a Beta belief in it."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn

import sympy
from flint import arb, fmpq

from exactprob import limits
from exactprob.derivation import Step, remark, step
from exactprob.errors import ParameterError
from exactprob.kernels import points, race
from exactprob.numbers.balls import precision, working_bits
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import Ratio
from exactprob.numbers.reading import Size
from exactprob.numbers.writing import rational
from exactprob.problems.fermat.chances import BetaPrior
from exactprob.problems.fermat.race import Endings, Race, tickets, written_out
from exactprob.rendering.words import Inline, words
from exactprob.rendering.written import WrittenProduct
from exactprob.symbolic.fields import Field
from exactprob.symbolic.inert import BetaRatio, RisingFactorial, binomial, rising_ratio
from exactprob.symbolic.names import Names
from exactprob.symbolic.operators import FiniteSum

_RISING = Inline("(z)_n = z(z + 1)...(z + n - 1)", r"(z)_n = z (z + 1) \cdots (z + n - 1)")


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
        field = Field([], positive=[self.prior.alpha, self.prior.beta])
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
        r, s, belief = sympy.S(self.r), sympy.S(self.s), (self.alpha, self.beta)
        if form == "negative_binomial":
            return _by_losses(r, s, j, rising_ratio(*belief, r, j))
        games, chance = r + s - 1, BetaRatio if form == "beta" else rising_ratio
        return FiniteSum(binomial(games, j) * chance(*belief, j, games - j), (j, r, games))

    def normal_cases(self) -> NoReturn:
        raise ParameterError(
            "normal_approximation needs a chance or a schedule for p: under a BetaPrior the wins "
            "do not tend to a normal distribution. Use evalf(), which is quick for long matches"
        )

    def rules(self) -> str:
        return words(
            "Fermat has the same chance in every game, but it is unknown: before the first game "
            "it has a Beta distribution with parameters {alpha} and {beta}.",
            alpha=self.prior.alpha,
            beta=self.prior.beta,
        )

    def closing_steps(
        self, answer: sympy.Symbol, r: sympy.Symbol, s: sympy.Symbol, names: Names
    ) -> Iterator[Step]:
        alpha, beta, j = names.symbol("alpha_1"), names.symbol("beta_1"), names.index("j")
        m = names.symbol("m")
        updating = words(
            "Given the score, Fermat's chance has a Beta distribution with parameters {alpha} "
            "and {beta}: each player's wins are added to his parameter.",
            alpha=alpha,
            beta=beta,
        )
        yield step(alpha, self.alpha, updating)
        yield step(beta, self.beta, updating)
        yield step(
            answer,
            _by_losses(r, s, j, BetaRatio(alpha, beta, r, j)),
            words(
                "Fermat takes the match if his last win comes after {j} losses, fewer than {s}. "
                "Averaged over that distribution, the chance of {r} wins and {j} losses in a "
                "given order is a ratio of Beta functions.",
                j=j,
                r=r,
                s=s,
            ),
        )
        yield step(
            answer,
            _by_losses(r, s, j, rising_ratio(alpha, beta, r, j)),
            words("That ratio is one of rising factorials, {meaning}.", meaning=_RISING),
        )
        yield self._ending(answer, j, names)
        yield remark(
            answer,
            FiniteSum(binomial(m, j) * rising_ratio(alpha, beta, j, m - j), (j, r, m)),
            words(
                "Equally, Fermat must win at least {r} of the next {games} games.",
                r=r,
                games=sympy.Eq(m, r + s - 1),
            ),
        )

    def _ending(self, answer: sympy.Symbol, j: sympy.Symbol, names: Names) -> Step:
        formula = self.summed("negative_binomial", j, names)
        if not self.has_numeric_sizes():
            return step(answer, formula, "Putting the score in gives the answer.")
        if not self.is_short():
            return step(answer, formula, "Put the numbers in.")
        alpha, beta, r = self.alpha, self.beta, self.r
        terms = [
            WrittenProduct(
                binomial(r - 1 + n, n),
                WrittenProduct(RisingFactorial(alpha, r), RisingFactorial(beta, n))
                / RisingFactorial(alpha + beta, r + n),
            )
            for n in range(self.s)
        ]
        return written_out(answer, terms)

    def player(self, generator: random.Random) -> Callable[[int, int], bool]:
        # Polya's urn gives each sequence of results the chance that the belief gives it.
        (alpha, of_alpha), (beta, of_beta) = tickets(self.alpha), tickets(self.beta)
        unit, win = of_alpha * of_beta, alpha * of_beta
        lots = win + beta * of_alpha
        return lambda wins, losses: (
            generator.randrange(lots + (wins + losses) * unit) < win + wins * unit
        )


def _by_losses(r: Size, s: Size, j: sympy.Symbol, one_order: sympy.Expr) -> sympy.Expr:
    return FiniteSum(binomial(r - 1 + j, j) * one_order, (j, 0, s - 1))
