"""An Interface for each function of each law. Nothing here loads SymPy."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from exactprob.numbers.interface import Interface, Parameter

QUANTILES = ("ppf", "isf")
LOGS = ("logpmf", "logpdf", "logcdf", "logsf")
MOMENTS = ("mean", "var", "std")


@dataclass(frozen=True)
class LawInterface(Interface):
    """One function of one law. Its parameters are the point or level, if any, then the law's."""

    @property
    def law(self) -> str:
        return self.command.partition(".")[0]

    @property
    def function(self) -> str:
        return self.command.partition(".")[2]

    @property
    def title(self) -> str:
        return f"exactprob.stats.{self.command}"

    def answer(self, arguments: Mapping[str, Any]) -> Any:
        return self.load()(*(arguments[parameter.name] for parameter in self.parameters))

    def cases(self) -> Iterable[tuple[Any, ...]]:
        from exactprob.verification.laws.cases import law_cases

        return law_cases(self.law, self.function)


def _read_chances(text: str) -> tuple[Any, ...]:
    """Read chances that are parted by semicolons, or else by spaces or commas."""
    from exactprob.numbers.native import native
    from exactprob.numbers.reading import read_chance

    inner = text.strip().strip("[]()")
    words = inner.split(";") if ";" in inner else inner.replace(",", " ").split()
    return tuple(native(read_chance(word.replace(",", "."), "p")) for word in words if word.strip())


def _write_chances(chances: Iterable[Any]) -> str:
    return " ".join(map(_chance_text, chances))


def _chance_text(chance: Any) -> str:
    """Write a decimal, which any language can read, if a short one is exact."""
    decimal = repr(float(chance))
    return decimal if type(chance) is float or Fraction(decimal) == chance else str(chance)


def _count(name: str, help: str, *aliases: str) -> Parameter:
    return Parameter(name, help, aliases=aliases)


def _real(name: str, help: str, *aliases: str) -> Parameter:
    return Parameter(name, help, aliases=aliases, is_real=True)


# The aliases are the names that R and spreadsheets give to an argument with the same meaning.
_P = Parameter("p", "The chance of a success", aliases=("prob", "probability_s"), is_chance=True)
_TRIALS = _count("n", "The number of trials", "size", "trials")
_SHAPES = (
    _real("a", "The first shape", "shape1", "alpha"),
    _real("b", "The second shape", "shape2", "beta"),
)
_CHANCES = replace(
    _P,
    help="The chance of each trial, such as '0.1 0.5 0.9'",
    aliases=("prob", "probs", "pp"),
    is_list=True,
    read=_read_chances,
    write=_write_chances,
)
_URN = (
    _count("M", "The number of objects", "number_pop", "number_population"),
    _count("n", "How many of them are good", "population_s"),
    _count("N", "How many are drawn", "number_sample"),
)

# {law: (what it is a law of, what spreadsheets call an outcome, its parameters)}
_LAWS: dict[str, tuple[str, tuple[str, ...], tuple[Parameter, ...]]] = {
    "binom": ("the successes in n trials", ("number_s",), (_TRIALS, _P)),
    "nbinom": (
        "the failures before the n-th success",
        ("number_f",),
        (_real("n", "The number of successes", "size", "number_s"), _P),
    ),
    "geom": ("the trials up to and with the first success", (), (_P,)),
    "poisson": ("a Poisson count", (), (_real("mu", "The mean", "lambda", "mean"),)),
    "hypergeom": ("the good objects among those drawn", ("sample_s",), _URN),
    "betabinom": ("the successes in n trials with one Beta chance", (), (_TRIALS, *_SHAPES)),
    "poisson_binom": ("the successes in trials with a chance each", (), (_CHANCES,)),
    "beta": ("a Beta variable", (), _SHAPES),
}

_MEANINGS = {
    "pmf": "The chance of exactly k",
    "pdf": "The density at x",
    "cdf": "The chance of {} or less",
    "sf": "The chance of more than {}",
    "logpmf": "The log of the chance of exactly k",
    "logpdf": "The log of the density at x",
    "logcdf": "The log of the chance of {} or less",
    "logsf": "The log of the chance of more than {}",
    "ppf": "The least k whose cdf is q or more",
    "isf": "The least k whose sf is q or less",
    "mean": "The mean",
    "var": "The variance",
    "std": "The standard deviation",
}


def _first_parameters(law: str, function: str) -> tuple[Parameter, ...]:
    _, outcome_names, parameters = _LAWS[law]
    if function in MOMENTS:
        return ()
    if function in QUANTILES:
        taken = {name for p in parameters for name in (p.name, *p.aliases)}
        free = tuple(name for name in ("level", "alpha", "p") if name not in taken)
        return (Parameter("q", "The level", aliases=free, is_chance=True),)
    if law == "beta":
        return (_real("x", "The point", "q"),)
    return (Parameter("k", "The outcome", aliases=("x", "q", *outcome_names), is_signed=True),)


def _interfaces(law: str) -> Iterator[LawInterface]:
    subject, _, parameters = _LAWS[law]
    absent = ("pmf", "logpmf", *QUANTILES) if law == "beta" else ("pdf", "logpdf")
    for function, meaning in _MEANINGS.items():
        if function not in absent:
            yield LawInterface(
                command=f"{law}.{function}",
                home=f"exactprob.stats:{law}.{function}",
                summary=f"{meaning.format('x' if law == 'beta' else 'k')}, for {subject}.",
                parameters=(*_first_parameters(law, function), *parameters),
                distributions=(),
                examples=(),
            )


LAW_INTERFACES: tuple[LawInterface, ...] = tuple(
    interface for law in _LAWS for interface in _interfaces(law)
)
