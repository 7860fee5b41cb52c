"""Random walks between barriers."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.numbers.interface import Interface, Parameter

_WHOLE = r"[-+]?[0-9]{1,100}"


def _read_steps(text: str) -> object:
    """Read ``1:3/5,-1:2/5``, or equally likely steps such as ``1..6`` or ``-1,1,1``."""
    before, *rest = re.split(rf"(?:^|[,;\s]+)({_WHOLE})\s*:", text.strip(",; "))
    if rest and not before and not any(":" in chance for chance in rest):
        return [(int(step), chance) for step, chance in zip(rest[::2], rest[1::2], strict=True)]
    from exactprob.distribution import Distribution
    from exactprob.numbers.outcomes import listed

    steps: list[int] = []
    for word in re.split(r"[,;\s]+", text.strip(",; ")):
        match = re.fullmatch(rf"({_WHOLE})(?:\.\.({_WHOLE}))?", word)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise ParameterError(
                f"steps cannot be {brief(text)}; write whole steps with their chances, as in "
                "1:3/5,-1:2/5, or equally likely ones, as in 1..6 or 1,1,-2"
            )
        steps += listed(range(int(match[1]), int(match[2] or match[1]) + 1), "steps")
    return Distribution.uniform(steps)


def _write_steps(steps: Any) -> str:
    from exactprob.rendering.text import text

    def written(chance: Any) -> str:
        is_plain = isinstance(chance, str | int | float | Fraction)
        return str(chance) if is_plain else text(chance, whole=True)

    # The highest step goes first: to a spreadsheet, a cell that starts with - is a formula.
    pairs = steps.items() if isinstance(steps, Mapping) else steps
    ordered = sorted(pairs, key=lambda pair: -pair[0])
    return ",".join(f"{step}:{written(chance)}" for step, chance in ordered)


def _read_barrier(text: str) -> str | None:
    return None if text.strip().lower() == "none" else text


def _barrier(name: str, help: str, alias: str, first: int) -> Parameter:
    return Parameter(
        name,
        f"{help}, or none",
        "none",
        (alias,),
        read=_read_barrier,
        slider=(-30, first, 30),
        is_signed=True,
        is_optional=True,
    )


INTERFACE = Interface(
    command="walk",
    home=f"{__name__}.model:Walk",
    summary="Take random STEPS from START. Is HIGH reached before LOW?",
    parameters=(
        Parameter(
            "steps",
            "Steps with their chances, as in 1:3/5,-1:2/5, or equally likely ones, as in 1..6",
            read=_read_steps,
            write=_write_steps,
            first_text="2:1/3, -1:2/3",
        ),
        Parameter("start", "The first position", "0", slider=(-30, 3, 30), is_signed=True),
        _barrier("low", "The barrier at or below which the walk is lost", "floor", 0),
        _barrier("high", "The barrier at or above which it is won", "goal", 10),
    ),
    distributions=("final_position",),
    examples=(
        "1:18/37,-1:19/37 10 --low 0 --high 20",
        "1:p,-1:1-p i --low 0 --high N --derivation",
        "1:1/2,-2:1/2 --high 1",
        "1..6 --high 20 --distribution",
    ),
)
