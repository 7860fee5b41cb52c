"""The names that ``verify`` and ``table`` take: each problem, and each function of each law."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

import click

from exactprob.errors import brief
from exactprob.numbers.interface import Interface
from exactprob.problems import INTERFACES
from exactprob.verification.laws.interfaces import LAW_INTERFACES

_BY_NAME = {interface.command: interface for interface in (*INTERFACES, *LAW_INTERFACES)}


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _functions(law: str) -> str:
    return _listed(x.function for x in LAW_INTERFACES if x.law == law)


_PROBLEMS = _listed(x.command for x in INTERFACES)
_LAWS = _listed(x.law for x in LAW_INTERFACES)

REFERENCES = f"""REFERENCE is a problem, or a law and one of its functions, such as binom.cdf.

\b
  problems   {_PROBLEMS}
  laws       {_LAWS}
  functions  {_functions("binom")}
  of beta    {_functions("beta")}"""


def interface_named(name: str, context: click.Context | None = None) -> Interface:
    if name in _BY_NAME:
        return _BY_NAME[name]
    law = name.partition(".")[0]
    if functions := _functions(law):
        hint = f"Write {law}.FUNCTION, with one of {functions}."
    elif close := get_close_matches(name, _BY_NAME, 1, cutoff=0.8):
        hint = f"Did you mean {close[0]}?"
    else:
        hint = f"Give one of {_PROBLEMS}, or a function of a law, such as binom.cdf."
    raise click.UsageError(f"{brief(name)} is no problem or function of a law. {hint}", context)


def completions(context: click.Context, argument: click.Parameter, start: str) -> list[str]:
    return [name for name in _BY_NAME if name.startswith(start)]


class CommandsByReference(click.Group):
    """A command for every reference. Its help lists the problems alone, to stay short."""

    def __init__(self, make: Callable[[Interface], click.Command], **settings: Any) -> None:
        super().__init__(commands=list(map(make, INTERFACES)), **settings)
        self._make = make

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if ctx.resilient_parsing and cmd_name not in _BY_NAME:  # The shell is completing a word.
            return None
        return super().get_command(ctx, cmd_name) or self._make(interface_named(cmd_name, ctx))
