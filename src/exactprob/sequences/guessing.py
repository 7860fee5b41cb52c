"""The guess_formula function."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import sympy

from exactprob.errors import ParameterError, TooLargeError, brief
from exactprob.kernels.recurrences import search
from exactprob.kernels.recurrences.exact import Recurrence, Values, recurrence_of
from exactprob.kernels.recurrences.solving import closed_form
from exactprob.limits.progress import Progress
from exactprob.numbers.reading import read_count, read_number
from exactprob.rendering.equations import Equations
from exactprob.sequences.conjecture import Conjecture
from exactprob.sequences.terms import Terms
from exactprob.sequences.writing import Writer
from exactprob.symbolic.fields import Field, is_rational_function


def guess_formula(
    function: Callable[[int], Any], n: sympy.Symbol | str, *, start: int = 1
) -> Conjecture:
    """Guess a recurrence, and a formula in the symbol ``n``, for ``function(start)`` and onward.

    ``function`` takes a whole number. It returns an exact value, a Problem or a Game, which may
    hold other symbols, and is called once for each term. The recurrence is linear in the terms or
    in their reciprocals, with polynomial coefficients, and of the least order that is found. Both
    it and the formula are checked exactly on at least ten further terms than those they were
    fitted to. Irregular terms at the start are left out of the Conjecture's ``checked``.

    If nothing fits 120 terms it raises ParameterError, and if the limits end the search first
    TooLargeError. Either says what was tried.

    >>> from exactprob import Chain
    >>> def collect(n):
    ...     return lambda k: None if k == n else {k: f"{k}/{n}", k + 1: f"{n - k}/{n}"}
    >>> guess_formula(lambda n: Chain(0, collect(n)).expected_steps(), "n").formula
    n*harmonic(n)
    """
    if not callable(function):
        raise ParameterError(f"function must be one such as lambda n: 2**n, not {brief(function)}")
    symbol = read_number(n, "n") if isinstance(n, str) else n
    if not isinstance(symbol, sympy.Symbol):
        raise ParameterError(f"n must be a SymPy symbol or its name, not {brief(n)}")
    terms = Terms(function, symbol, read_count(start, "start"))
    finder = search.Search(terms.start)
    try:
        with Progress("guessing", "terms", None) as progress:
            for _ in range(search.MOST_TERMS):
                fit = finder.take(terms.next_residue())
                progress.advance()
                if fit is not None:
                    break
        conjecture = None if fit is None else _conjecture(terms, fit, finder.lowest(fit))
    except TooLargeError as error:
        raise TooLargeError(f"{_tried(terms)}. The search ended there: {error}") from None
    if conjecture is None:
        raise ParameterError(
            f"{_tried(terms)}. If the rule sets in late, raise start; a factor such as n**n "
            "must be divided out first"
        )
    return conjecture


def _tried(terms: Terms) -> str:
    count = len(terms.values)
    if count <= search.CHECKS:
        return f"no formula was found in {count} terms, since {search.CHECKS} are kept as a check"
    order, degree = search.reach(count)
    return (
        f"no formula was found for {terms.n} from {terms.start} to {max(terms.values)}, with "
        f"{search.CHECKS} terms kept as a check; tried were linear recurrences for the terms and "
        f"for their reciprocals, of order up to {order} and with coefficients of degree up to "
        f"{degree}, as far as those terms could fix them"
    )


def _conjecture(terms: Terms, fit: search.Fit, lowest: search.Fit) -> Conjecture | None:
    """Work the fit out exactly. None means that its residues held by chance."""
    generators, exact = terms.exact()
    recurrence, end = recurrence_of(fit, exact), max(exact) - search.CHECKS
    if recurrence is not None and lowest != fit:
        recurrence = recurrence_of(lowest, recurrence.continued(exact, max(lowest.fitted)))
    if recurrence is None:
        return None
    first = recurrence.first(exact)
    if max([first, *recurrence.given(first)]) > end:
        return None
    writer, formula = Writer(generators), None
    for candidate in _formulas(writer, recurrence, exact, first):
        holds_from = _first_right(candidate, terms, first)
        if holds_from + recurrence.order <= end + 1:
            formula, first = candidate, holds_from
            break
    given = (
        sympy.Eq(writer.u(m), writer.function(exact[m]), evaluate=False)
        for m in recurrence.given(first)
    )
    equations = Equations([writer.equation(recurrence), *given])
    return Conjecture(formula, equations, range(first, max(exact) + 1), writer.u(terms.n))


def _formulas(
    writer: Writer, recurrence: Recurrence, exact: Values, first: int
) -> Iterator[sympy.Expr]:
    values, power = recurrence.values(exact), -1 if recurrence.is_reciprocal else 1
    # The last terms are past any early poles, and the first come before a run of zeros.
    for anchor in (max(values), first + recurrence.order):
        with suppress(ZeroDivisionError, TooLargeError):
            if (solved := closed_form(recurrence, values, anchor)) is None:
                break
            yield writer.total(solved) ** power
    if (formula := writer.by_square_roots(recurrence, values)) is not None:
        yield formula**power


def _first_right(formula: sympy.Expr, terms: Terms, first: int) -> int:
    """Return where the run of terms that the formula gives under ``subs`` starts."""
    m = max(terms.values)
    while m >= first and _is_equal(formula.subs(terms.n, m).doit(), terms.values[m]):
        m -= 1
    return m + 1


def _is_equal(value: sympy.Expr, term: sympy.Expr) -> bool:
    if value.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        return False
    difference = value - term
    if not is_rational_function(difference):
        # Only multiplying out makes square roots cancel, and binomial(a, 2) a polynomial.
        difference = sympy.expand(sympy.numer(sympy.together(difference)), func=True)
    return not Field((), [difference]).element(difference)
