"""Plain formulas from text, by an allow-list with caps. Nothing in the text is run as code."""

import re

import sympy

from exactprob.errors import ParameterError, brief
from exactprob.numbers.balls import precision
from exactprob.numbers.evaluation import enclose
from exactprob.numbers.ratios import DECIMAL, read_decimal, read_plain_number
from exactprob.numbers.writing import from_fmpq

_TOKEN = re.compile(rf"\s*({DECIMAL}|[^\W\d]\w*|\*\*|\S)")
_FUNCTIONS = ("sqrt", "exp", "log", "sin", "cos", "tan")
_NOT_NUMBERS = {"nan", "inf", "infinity", "oo", "zoo", "none", "null", "true", "false"}
_MAX_LENGTH = 1000
_MAX_DEPTH = 30
_MAX_ARGUMENT = 100_000
_MAX_BITS = 400_000
_MAX_ROOT_BITS = 1000  # SymPy tries to factor what stands under a root.


def parse(text: str, name: str) -> sympy.Expr:
    """Read a number or a formula. Every name but ``pi`` and the functions is a plain symbol."""
    if (number := read_plain_number(text, name)) is not None:
        return from_fmpq(number)
    return _Parser(text, name).formula()


class _Parser:
    def __init__(self, text: str, name: str) -> None:
        self.text, self.name = text, name
        if len(text) > _MAX_LENGTH:
            raise self.error(f"it is longer than {_MAX_LENGTH:,} characters")
        self.tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
        self.depth = 0

    def error(self, cause: str) -> ParameterError:
        return ParameterError(
            f"{self.name} must be a number or a plain formula such as 3/5, 60% or 1 - p, "
            f"not {brief(self.text)}: {cause}"
        )

    def take(self, *wanted: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def expect(self, wanted: str) -> None:
        if self.take(wanted) is None:
            raise self.unexpected(self.tokens[-1])

    def unexpected(self, token: str) -> ParameterError:
        return self.error(f"{brief(token)} is out of place" if token else "it ends too soon")

    def formula(self) -> sympy.Expr:
        value = self.sum()
        self.expect("")
        return value

    def sum(self) -> sympy.Expr:
        value = self.product()
        while sign := self.take("+", "-"):
            value = self.checked(value + self.product() * (-1 if sign == "-" else 1))
        return value

    def product(self) -> sympy.Expr:
        value = self.signed()
        while sign := self.take("*", "/"):
            value = self.checked(value * self.signed() ** (-1 if sign == "/" else 1))
        return value

    def signed(self) -> sympy.Expr:
        self.depth += 1
        if self.depth > _MAX_DEPTH:
            raise self.error("it is nested too deeply")
        if sign := self.take("+", "-"):
            value = self.signed() * (-1 if sign == "-" else 1)
        else:
            value = self.atom()
            if self.take("**", "^"):
                value = self.power(value, self.signed())
        self.depth -= 1
        return self.checked(value)

    def atom(self) -> sympy.Expr:
        if self.take("("):
            value = self.sum()
            self.expect(")")
            return value
        token = self.tokens.pop()
        if re.fullmatch(DECIMAL, token):
            number = read_decimal(token, self.name) / (100 if self.take("%") else 1)
            return self.checked(from_fmpq(number))
        if not token.isidentifier():
            raise self.unexpected(token)
        if token in _FUNCTIONS or self.tokens[-1] == "(":
            return self.call(token)
        if token.lower() in _NOT_NUMBERS:
            raise self.error(f"{token} is not a finite number")
        return sympy.pi if token == "pi" else sympy.Symbol(token)

    def call(self, function: str) -> sympy.Expr:
        if function not in _FUNCTIONS:
            raise self.error(f"the functions are {', '.join(_FUNCTIONS)}")
        self.expect("(")
        argument = self.sum()
        self.expect(")")
        if function == "sqrt":
            return self.power(argument, sympy.S.Half)
        if function == "exp":
            # SymPy turns exp(c * log(b)) into the power b**c.
            for term in sympy.Add.make_args(argument):
                for logarithm in term.atoms(sympy.log):
                    self.check_power(logarithm.args[0], term.as_coeff_Mul()[0])
        if function != "log":
            self.check_size(argument)
        return getattr(sympy, function)(argument)

    def power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        self.check_size(exponent)
        self.check_power(base, exponent.as_coeff_Add()[0])
        value = base**exponent
        for part in value.atoms(sympy.Pow, sympy.exp):
            self.check_size(part.exp)
        return value

    def check_power(self, base: sympy.Expr, exponent: sympy.Rational) -> None:
        bits = _longest_number(base)
        is_hard_root = exponent.q > 1 and bits * (exponent.q - 1) > _MAX_ROOT_BITS
        if is_hard_root or bits * abs(exponent) > _MAX_BITS:
            raise self.error("a power in it is too large")

    def check_size(self, value: sympy.Expr) -> None:
        with precision(64):
            if value.is_number and not abs(enclose(value)) <= _MAX_ARGUMENT:
                raise self.error(f"an exponent or angle in it is past {_MAX_ARGUMENT:,}")

    def checked(self, value: sympy.Expr) -> sympy.Expr:
        if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I, sympy.AccumBounds):
            raise self.error("it has no real, finite value")
        if _longest_number(value) > _MAX_BITS:
            raise self.error("a number in it is too long")
        return value


def _longest_number(value: sympy.Expr) -> int:
    numbers = value.atoms(sympy.Rational)
    return max((int(max(abs(number.p), number.q).bit_length()) for number in numbers), default=0)
