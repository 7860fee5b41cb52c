"""The problems. Each package holds one model with its formulas, derivation and test cases."""

from importlib import import_module

from exactprob.numbers.interface import Interface

_PACKAGES = ("new21", "fermat", "lonely_cards", "matching", "board", "walk")

INTERFACES: tuple[Interface, ...] = tuple(
    import_module(f"{__name__}.{package}").INTERFACE for package in _PACKAGES
)


def interface_of(problem_class: object) -> Interface | None:
    """Return the interface of a problem class, and None for anything else."""
    if not isinstance(problem_class, type):
        return None
    homes = {f"{parent.__module__}:{parent.__name__}" for parent in problem_class.__mro__}
    return next((interface for interface in INTERFACES if interface.home in homes), None)
