"""The Fermat class."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sympy

from exactprob.distribution import Distribution, trusted
from exactprob.errors import ParameterError
from exactprob.numbers.reading import Number, Size, read_chance, read_size, sign_of
from exactprob.problem import Problem
from exactprob.problems.fermat.chances import BetaPrior, Chances, read_chances
from exactprob.problems.fermat.prior import PriorRace
from exactprob.problems.fermat.race import Race
from exactprob.problems.fermat.schedule import ScheduledRace
from exactprob.problems.fermat.steady import SteadyRace
from exactprob.quantity import require_numbers
from exactprob.rendering.text import source
from exactprob.symbolic.feasibility import require_feasible


@dataclass(frozen=True, init=False, repr=False)
class Fermat(Problem):
    """A match to ``target`` wins is broken off with Fermat on ``a`` and Pascal on ``b``.

    The probability is that Fermat would have won. ``p`` is his chance in a game: a number or
    expression, a sequence with a chance for each coming game, or a :class:`BetaPrior`. With a
    single chance, a game may be drawn and replayed; Pascal then wins one with ``1 - p - draw``.
    A score past the target, or both players at it, raises ParameterError.

    >>> Fermat(9, 5).probability()
    31/32
    >>> Fermat(8, 8, p="p").probability()
    -2*p**3 + 3*p**2
    """

    a: Size
    b: Size
    target: Size
    p: Chances
    draw: sympy.Expr

    methods = ("binomial", "negative_binomial", "dp")
    forms = ("binomial", "negative_binomial", "beta")

    def __init__(
        self,
        a: Number,
        b: Number,
        target: Number = 10,
        p: Number | Iterable[Number] | BetaPrior = sympy.S.Half,
        *,
        draw: Number = 0,
    ) -> None:
        vars(self).update(
            a=read_size(a, "a"),
            b=read_size(b, "b"),
            target=read_size(target, "target", 1),
            p=read_chances(p),
            draw=sympy.S.Zero if type(draw) is int and not draw else read_chance(draw, "draw"),
        )
        self._check_score()
        if self.draw is not sympy.S.Zero:
            self._check_draw()
        if isinstance(self.p, tuple):
            self._check_schedule(len(self.p))
            vars(self)["forms"] = ("product",)
            require_feasible(self.p, "the chances in p")
        elif not isinstance(self.p, BetaPrior):
            draws = [] if self.draw is sympy.S.Zero else [self.draw, 1 - self.p - self.draw]
            require_feasible([self.p, *draws], "p and draw" if draws else "the values of p")

    def _check_score(self) -> None:
        needs: dict[str, Any] = {"a": self.target - self.a, "b": self.target - self.b}
        for name, wins in needs.items():
            if wins < 0 if type(wins) is int else wins.is_negative:
                raise ParameterError(
                    f"{name} is {source(getattr(self, name))}, past the target of "
                    f"{source(self.target)} at which the match ends; lower it or raise target"
                )
        if needs["a"] == needs["b"] == 0:
            raise ParameterError(
                "a and b are both at the target, which only one can reach; lower one"
            )

    def _check_draw(self) -> None:
        if isinstance(self.p, tuple | BetaPrior):
            raise ParameterError(
                "draw goes with a single chance p, not with a schedule or a BetaPrior; "
                "leave it out and let p describe the games that are not drawn"
            )
        if self.draw == 1:
            raise ParameterError("draw is 1, so no game is ever won; make it less than 1")
        if sign_of(1 - self.p - self.draw, "p + draw") == -1:
            raise ParameterError(
                f"p + draw is {source(self.p + self.draw)}, which is more than 1; lower one of them"
            )

    def _check_schedule(self, length: int) -> None:
        require_numbers("p as a schedule", (self.a, self.b, self.target))
        r, s = self.target - self.a, self.target - self.b
        if r and s and length < r + s - 1:
            raise ParameterError(
                f"p lists {length} chances, but the match can last {source(r + s - 1)} more "
                "games; give one for each"
            )

    def final_score(self) -> Distribution:
        """Return the distribution of the pair (Fermat's wins, Pascal's wins) at the match's end.

        A symbol for ``a``, ``b`` or ``target`` raises ParameterError.

        >>> Fermat(9, 8).final_score()
        Distribution({(9, 10): '1/4', (10, 8): '1/2', (10, 9): '1/4'})
        """
        race = self._quantity()
        require_numbers("final_score", race.sizes())
        if race.evident():
            return trusted([((self.a, self.b), sympy.S.One)])
        won, lost = race.endings()
        return trusted(
            [((self.target, b), chance) for b, chance in enumerate(won, self.b)]
            + [((a, self.target), chance) for a, chance in enumerate(lost, self.a)]
        )

    def normal_approximation(self) -> sympy.Expr:
        """Return the normal approximation to the probability, with the continuity correction.

        Fermat needs r wins in the m games that can remain. If his wins in those have the mean
        ``mu`` and the standard deviation ``sigma``, this is ``Phi((mu - r + 1/2)/sigma)``, written
        with ``erfc``. It is an approximation, and far out in a tail not even its first digit
        is right. A match that is decided, or whose games are all certain, gets its exact 0 or 1,
        under ``subs`` too. A :class:`BetaPrior` raises ParameterError.

        >>> Fermat(8, 7).normal_approximation().evalf(5), Fermat(8, 7).evalf(5)
        (0.69146, 0.68750)
        """
        return self._quantity().normal_approximation()

    def _quantity(self) -> Race:
        score = self.a, self.b, self.target
        if isinstance(self.p, BetaPrior):
            return PriorRace(*score, self.p)
        if isinstance(self.p, tuple):
            return ScheduledRace(*score, self.p)
        return SteadyRace(*score, self.p, self.draw)

    def _arguments(self) -> dict[str, Any]:
        arguments = super()._arguments()
        if self.draw == 0:
            del arguments["draw"]
        return arguments
