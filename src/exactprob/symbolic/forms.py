"""How a rational function is written: as a person would write it, and safe for floats.

The candidates are its factors, 1 minus the factors of its complement, the sum in powers of the
model's own chances, and the plain sum; each factor has the same choices again. A form is safe if
a bound on its rounding error, over the whole feasible set, is within 1e-9. The shortest safe form
is taken. With none, the shortest is guarded: the sums in it that may cancel, or else all of it.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import mul
from typing import Literal, NamedTuple, TypeAlias

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpz_mat
from flint.utils.flint_exceptions import DomainError

from exactprob.symbolic.bernstein import FAR_BITS, SHORT_DEGREE, FeasibleSet, primitive

MOST_TERMS = 2000  # Python cannot compile a sum of some 3,000 terms.
_MOST_ROUNDINGS = 9e6  # Of 2**-53 each, which comes to 1e-9.
_RANGE_BITS = 1000  # Doubles reach a little further either way.
_NEAREST_BITS = 60  # A double that is not a root, such as 1, is no nearer to it than this.
_HIGHEST_DEGREE = 10_000  # Past it a polynomial is sparse, and even its gcd would be costly.

Factors: TypeAlias = list[tuple[fmpq_mpoly, int]]


class Variable(NamedTuple):
    """A symbol, by its place in the ring, with the members that a Form has."""

    place: int
    low: float
    high: float
    length: int = 1
    error: float = 0.0
    loss: float = 0.0


class Form:
    """A polynomial in ``bases``, and what a double would lose in working it out as it is written.

    It equals a multiple of the polynomial that it was made from: that whose leading coefficient
    is ``lead``. Errors are counted in roundings. ``error`` bounds the absolute one, and ``loss``
    the relative one, which is infinite if terms may cancel.
    """

    def __init__(
        self,
        polynomial: fmpq_mpoly,
        bases: "Sequence[Form | Variable | None]",
        lead: fmpq,
        condition: float = math.inf,
        known: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        """``condition`` bounds the terms' sizes over their sum, and ``known`` bounds that sum."""
        self.polynomial, self.lead = polynomial, lead
        degrees = enumerate(zip(bases, polynomial.degrees(), strict=False))
        self.bases = {place: base for place, (base, n) in degrees if base is not None and n > 0}
        self.length = self._length()
        roundings = len(polynomial) + 2 * len(self.bases)
        low, high, size, inherited = self._bounds()
        self.low, self.high = max(low, known[0]), min(high, known[1])
        self.error = roundings * size + inherited
        is_positive = min(polynomial.coeffs()) > 0 and all(x.low >= 0 for x in self.bases.values())
        if is_positive or len(polynomial) == 1:
            condition = 1
        worst = max((base.loss for base in self.bases.values()), default=0.0)
        self.loss: float = condition * (roundings + int(polynomial.total_degree()) * worst)
        if (least := max(self.low, -self.high)) > 0:
            self.loss = min(self.loss, self.error / least)
        self.error = min(self.error, self.loss * max(-self.low, self.high))

    def _length(self) -> int:
        """Count the numbers and symbols that a reader sees."""
        return sum(
            (abs(c) != 1 or not any(powers))
            + sum(x.length + (powers[i] > 1) for i, x in self.bases.items() if powers[i])
            for powers, c in self.polynomial.terms()
        )

    def _bounds(self) -> tuple[float, float, float, float]:
        """Return its least and greatest value, its terms' sizes, and the error from its bases."""
        low = high = sizes = inherited = 0.0
        try:
            for powers, coefficient in self.polynomial.terms():
                ends, error = [int(coefficient.p) / int(coefficient.q)], 0.0
                for place, base in self.bases.items():
                    if n := int(powers[place]):
                        size, reach = max(map(abs, ends)), max(-base.low, base.high)
                        error = error * reach**n + size * n * reach ** (n - 1) * base.error
                        values = base.low, base.high, min(max(base.low, 0.0), base.high)
                        ends = [end * x**n for end in (min(ends), max(ends)) for x in values]
                low, high = low + min(ends), high + max(ends)
                sizes, inherited = sizes + max(map(abs, ends)), inherited + error
        except OverflowError:
            sizes = math.inf
        if not sizes + inherited < math.inf:
            return -math.inf, math.inf, math.inf, math.inf
        return low, high, sizes, inherited

    def bits(self, far: int) -> float:
        """Bound the log of every number on the way, where a symbol counts ``far`` at most."""

        def own_bits(base: Form | Variable) -> float:
            if isinstance(base, Form):
                return base.bits(far)
            return far if max(-base.low, base.high) >= 2**FAR_BITS else math.inf

        bounds = [(x, own_bits(x)) for x in self.bases.values()]
        inner = [bits for x, bits in bounds if isinstance(x, Form)]
        sizes = [min(math.log2(max(1, -x.low, x.high)), bits) for x, bits in bounds]
        degrees = [int(self.polynomial.degrees()[place]) for place in self.bases]
        growth = min(
            sum(map(mul, sizes, degrees)),
            max(sizes, default=0) * int(self.polynomial.total_degree()),
        )
        own = max(0, *map(_bits, self.polynomial.coeffs())) + math.log2(len(self.polynomial))
        return max([own + growth, *inner])

    @property
    def may_cancel(self) -> bool:
        return not self.loss <= _MOST_ROUNDINGS / 2

    def most_terms(self) -> int:
        inner = (x.most_terms() for x in self.bases.values() if isinstance(x, Form))
        return max([len(self.polynomial), *inner])


class Choice(NamedTuple):
    """``whole + number * top / bottom``."""

    whole: fmpq
    number: fmpq
    top: Form
    bottom: Form


Guard: TypeAlias = Literal["none", "sums", "all"]


def choose_form(top: fmpq_mpoly, bottom: fmpq_mpoly, feasible: FeasibleSet) -> tuple[Choice, Guard]:
    """Return the shortest safe form of a quotient, or else its shortest, and what to guard."""
    writer = _Writer(feasible)
    below = _shortest(
        writer.forms(bottom if bottom.coeffs()[-1] > 0 else -bottom), _MOST_ROUNDINGS / 2
    )
    scale = below.lead / bottom.leading_coefficient()
    top, bottom = top * scale, bottom * scale
    numerators = {fmpq(0): top}
    for whole in {fmpq(1), _level(top, bottom)} - {fmpq(0)}:
        if (rest := top - whole * bottom) and _is_much_shorter(rest, top):
            numerators[whole] = rest
    choices = [
        Choice(whole, numerator.leading_coefficient() / form.lead, form, below)
        for whole, numerator in numerators.items()
        for form in writer.forms(numerator)
    ]
    choices.sort(key=lambda choice: bool(choice.whole) + choice.top.length)
    for choice in choices:
        if _is_safe(choice, numerators[choice.whole], bottom, feasible):
            return choice, "none"
    # A quotient that is guarded in two parts is still a quotient to denom and apart.
    first = next(choice for choice in choices if not choice.whole)
    is_quotient = not bottom.is_constant() and _is_safe(first, top, bottom, feasible, guards=True)
    return (first, "sums") if is_quotient else (choices[0], "all")


def _level(top: fmpq_mpoly, bottom: fmpq_mpoly) -> fmpq:
    """Return c if the quotient is c + a*(x - b)**n, as for two states; else any number."""
    degrees = top.degrees()
    if not (bottom.is_constant() and 3 < max(degrees) == sum(degrees) <= len(top)):
        return fmpq(1)
    root = -top.coefficient(1) / top.coefficient(0) / max(degrees)
    level = top(*[root] * len(degrees)) / bottom.leading_coefficient()
    return level if 0 < level < 1 and level.q < 1000 else fmpq(1)


def _is_safe(
    choice: Choice, top: fmpq_mpoly, bottom: fmpq_mpoly, feasible: FeasibleSet, guards: bool = False
) -> bool:
    """With ``guards``, top and bottom are each correctly rounded, so only their sizes matter."""
    _, number, above, below = choice
    # Without a denominator, a huge symbol overflows loudly, and does not give a wrong number.
    far, scale = 0 if bottom.is_constant() else FAR_BITS, max(0, _bits(number))
    span = max(scale + above.bits(far), below.bits(far))
    if max(above.most_terms(), below.most_terms()) > MOST_TERMS or span > _RANGE_BITS:
        return False
    if below.may_cancel and not guards:
        return False
    is_stable = guards or not above.may_cancel
    room = _RANGE_BITS - max(scale + above.bits(0), below.bits(0))
    has_one_symbol = max(bottom.degrees()) == sum(bottom.degrees())
    near = _NEAREST_BITS if has_one_symbol and not any(bottom.monoms()[-1]) else FAR_BITS
    if is_stable and near * int(bottom.total_degree()) <= room:
        return True
    least = max(below.low, -below.high)
    least_bits = math.log2(least) if least > 0 else _bits(feasible.least_size(bottom)) - 1
    if not is_stable:
        error_bits = math.log2(above.error or 1) + _bits(number) + 1
        return error_bits - least_bits <= math.log2(_MOST_ROUNDINGS / 2)
    # Where the denominator underflows, the numerator must not: the value is then past all doubles.
    return -least_bits <= room or -_bits(feasible.least_size(top)) <= room / 2


class _Writer:
    """Finds the forms of polynomials in one model's symbols."""

    def __init__(self, feasible: FeasibleSet) -> None:
        self.feasible = feasible
        self.variables = [
            Variable(place, float(low), float(high))
            for place, (low, high) in enumerate(feasible.ranges)
        ]

    def forms(self, polynomial: fmpq_mpoly) -> list[Form]:
        """Return them in the order of preference among those of one length."""
        polynomial = primitive(polynomial)
        degree = polynomial.total_degree()
        if degree <= 1 or len(polynomial) == 1 or degree > _HIGHEST_DEGREE:
            return [self.plain(polynomial, is_irreducible=True)]
        factors = self.factored(polynomial)
        is_irreducible = len(factors) == factors[0][1] == 1
        found = [] if is_irreducible else self.products(polynomial, factors)
        if len(merged := _merged(factors)) < len(factors):
            found += self.products(polynomial, merged)
        found.append(self.plain(polynomial, is_irreducible))
        if all(times == 1 and factor.total_degree() > 1 for factor, times in factors):
            found += self.in_chances(polynomial)
        return found + self.shifted(polynomial)

    def plain(self, polynomial: fmpq_mpoly, is_irreducible: bool) -> Form:
        lead, condition = polynomial.leading_coefficient(), math.inf
        if is_irreducible and _is_backward_stable(polynomial):
            condition = 1
        elif polynomial.total_degree() <= SHORT_DEGREE and len(polynomial) <= 3 * SHORT_DEGREE:
            condition = self.condition(polynomial)
        return Form(polynomial, self.variables, lead, condition)

    def condition(self, polynomial: fmpq_mpoly) -> float:
        """Return a proved bound on the sum of the terms' sizes over the size of their sum."""
        ring, signed = polynomial.context(), self.feasible.positive_sum(polynomial)
        if signed is None:
            return math.inf
        sizes = ring.from_dict({powers: abs(c) for powers, c in polynomial.terms()}).compose(
            *(
                x if low >= 0 else ring.constant(max(-low, high))
                for x, (low, high) in zip(ring.gens(), self.feasible.ranges, strict=True)
            )
        )
        size = polynomial if signed.leading_coefficient() > 0 else -polynomial
        bounds = (2**4, 2**11, 2**18)
        return next((k for k in bounds if self.feasible.is_nonnegative(k * size - sizes)), math.inf)

    def wall(self, wall: fmpq_mpoly) -> Form:
        ceiling = self.feasible.ceiling(wall)
        known = 0.0, math.inf if ceiling is None else float(ceiling)
        condition = 1 if _is_backward_stable(wall) else math.inf
        return Form(wall, self.variables, wall.leading_coefficient(), condition, known)

    def factored(self, polynomial: fmpq_mpoly) -> Factors:
        """Split off what repeats; with none of that, all factors, or of a long one the model's."""
        factors = _squarefree(polynomial)
        if len(factors) > 1 or factors[0][1] > 1:
            return factors
        if polynomial.total_degree() <= SHORT_DEGREE:
            return polynomial.factor()[1]
        factors = []
        for factor in self.feasible.factors:
            with suppress(DomainError):
                polynomial = polynomial / factor
                factors.append((factor, 1))
        return factors if polynomial.is_constant() else [*factors, (polynomial, 1)]

    def products(self, polynomial: fmpq_mpoly, factors: Factors, number: int = 0) -> list[Form]:
        """Return it with each factor in its shortest form, and in its shortest that cannot cancel.

        With a ``number``, each is that plus the polynomial.
        """
        powers = [int(times) for _, times in factors]
        choices = [self.of_factor(factor) for factor, _ in factors]
        lead = polynomial.leading_coefficient()
        if lead * math.prod(x[0].lead ** n for x, n in zip(choices, powers, strict=True)) < 0:
            self.turn_one_round(choices, powers)
        ring, found = fmpq_mpoly_ctx.get(("x", len(factors))), []
        for most in (math.inf, _MOST_ROUNDINGS / 4 / sum(powers)):
            bases = [_shortest(forms, most) for forms in choices]
            own = math.prod(base.lead**n for base, n in zip(bases, powers, strict=True))
            term = ring.from_dict({tuple(powers): lead / own if number else 1})
            found.append(Form(term + number, bases, lead if number else fmpq(own)))
        return found

    def of_factor(self, factor: fmpq_mpoly) -> list[Form]:
        for wall in self.feasible.walls:
            if (
                len(wall) == len(factor)
                and factor * wall.leading_coefficient() == wall * factor.leading_coefficient()
            ):
                return [self.wall(wall)] if _is_backward_stable(wall) else self.forms(wall)
        return self.forms(factor if factor.coeffs()[-1] > 0 else -factor)

    def turn_one_round(self, choices: list[list[Form]], powers: list[int]) -> None:
        """Write p*(2*p - 1), and not -p*(1 - 2*p)."""
        for place, (first, *others) in enumerate(choices):
            if powers[place] % 2 and not others and first.low < 0 < first.high:
                choices[place] = self.forms(-first.polynomial)
                return

    def in_chances(self, polynomial: fmpq_mpoly) -> list[Form]:
        if self.feasible.holds_free_symbol(polynomial):
            return []
        if (total := self.feasible.positive_sum(polynomial)) is None:
            return []
        positive = primitive(total if total.leading_coefficient() > 0 else -total)
        scale = positive.leading_coefficient() / total.leading_coefficient()
        bases = [*[None] * len(self.variables), *map(self.wall, self.feasible.basis)]
        return [Form(positive, bases, scale * polynomial.leading_coefficient())]

    def shifted(self, polynomial: fmpq_mpoly) -> list[Form]:
        """Return it as 1 plus a product. The 1 is its value where a wall in that product is 0."""
        for wall in self.feasible.basis:
            number = polynomial % wall
            if (
                number
                and number.is_constant()
                and _is_much_shorter(polynomial - number, polynomial)
            ):
                rest = polynomial / number.leading_coefficient() - 1
                factors = self.factored(rest)
                return self.products(rest, factors, 1) + self.products(rest, _merged(factors), 1)
        return []


def _squarefree(polynomial: fmpq_mpoly) -> Factors:
    """Return the square-free factors. A polynomial in p*q alone is far faster in one variable."""
    ring, (top, *_) = polynomial.context(), polynomial.monoms()
    degree = math.gcd(*map(int, top)) or 1
    unit = [n // degree for n in top]
    if sum(map(bool, unit)) < 2:
        return polynomial.factor_squarefree()[1]
    times = {powers: sum(powers) // sum(unit) for powers in polynomial.monoms()}
    if any(list(powers) != [k * n for n in unit] for powers, k in times.items()):
        return polynomial.factor_squarefree()[1]
    single = fmpq_mpoly_ctx.get(("x", 1)).from_dict({(times[x],): c for x, c in polynomial.terms()})
    product = ring.from_dict({tuple(unit): 1})
    return [(factor.compose(product), n) for factor, n in single.factor_squarefree()[1]]


def _merged(factors: Factors) -> Factors:
    """Multiply the factors that repeat alike, as in (1 - (1 - p)**6)**64, which p divides."""
    repeats = sorted({times for _, times in factors} - {1})
    groups = [(reduce(mul, (x for x, n in factors if n == times)), times) for times in repeats]
    return [factor for factor in factors if factor[1] == 1] + groups


def _shortest(forms: Sequence[Form], most_loss: float) -> Form:
    return min(forms, key=lambda form: (not form.loss <= most_loss, form.length))


def _is_much_shorter(product: fmpq_mpoly, other: fmpq_mpoly) -> bool:
    """Tell whether the factors that repeat in a product leave about half of the other's terms."""
    if len(other) < 3 or product.total_degree() > _HIGHEST_DEGREE:
        return False
    return 2 * sum(len(factor) for factor, _ in _squarefree(product)) <= len(other) + 1


def _is_backward_stable(polynomial: fmpq_mpoly) -> bool:
    """Tell whether its rounding errors are only such as a rounding of the symbols would cause.

    That holds if the terms can be scaled independently, as in p + q - p*q and in 1/3 - p.
    """
    if len(polynomial) > polynomial.context().nvars() + 1:
        return False
    return bool(
        fmpz_mat([[1, *powers] for powers in polynomial.monoms()]).rank() == len(polynomial)
    )


def _bits(number: fmpq) -> float:
    """Return the logarithm of its size to base 2, to within 1."""
    return number.p.bit_length() - number.q.bit_length() if number else -math.inf
