"""Fermat's problem of points."""

import re

from exactprob.errors import ParameterError, brief
from exactprob.numbers.interface import Alternative, Interface, Parameter


def _read_schedule(text: str) -> list[str]:
    if ";" in text:
        return text.rstrip("; ").split(";")
    if re.search(r"[\w)%]\s+[\w(.]", text):
        return [chance.rstrip(",") for chance in text.split()]
    if re.search(r"(^|[,\s])0,[0-9]+($|[,\s])", text):
        raise ParameterError(
            f"the commas in the schedule {brief(text)} may be decimal commas; "
            "put semicolons between the chances"
        )
    return text.split(",")


def _read_prior(alpha: str, beta: str) -> object:
    from exactprob.problems.fermat.chances import BetaPrior

    return BetaPrior(alpha, beta)


INTERFACE = Interface(
    command="fermat",
    home=f"{__name__}.model:Fermat",
    summary="A match to TARGET wins is broken off at A to B. Would the first player have won?",
    parameters=(
        Parameter("a", "Fermat's wins so far", slider=(0, 7, 20)),
        Parameter("b", "Pascal's wins so far", slider=(0, 5, 20)),
        Parameter("target", "The wins that take the match", "10", ("K",), slider=(1, 10, 20)),
        Parameter(
            "p",
            "Fermat's chance in a game",
            "1/2",
            is_chance=True,
            slider=(0, 50, 100),
            alternatives=(
                Alternative(
                    "--schedule",
                    ("CHANCES",),
                    "His chance in each coming game, such as 3/5,1/2,2/5",
                    _read_schedule,
                ),
                Alternative(
                    "--prior",
                    ("ALPHA", "BETA"),
                    "A Beta belief in his chance, held before the first game",
                    _read_prior,
                ),
            ),
        ),
        Parameter(
            "draw",
            "The chance that a game is drawn and replayed",
            "0",
            is_chance=True,
            keyword_only=True,
        ),
    ),
    distributions=("final_score",),
    examples=(
        "9 5 --target 10 -p 3/5",
        "9 5 --prior 1 1",
        "a b --target K -p p --formula beta --format latex",
    ),
)
