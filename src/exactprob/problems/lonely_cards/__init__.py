"""Lonely Cards, or frustration solitaire."""

from exactprob.numbers.interface import Interface, Parameter

INTERFACE = Interface(
    command="lonely-cards",
    home=f"{__name__}.model:LonelyCards",
    summary="Deal a deck while calling the ranks in turn. Is no card of the rank called?",
    parameters=(
        Parameter("ranks", "The number of ranks", "13", ("R",), slider=(1, 13, 30)),
        Parameter("suits", "The number of suits", "4", ("S",), slider=(1, 4, 8)),
    ),
    distributions=("matches", "first_match"),
    examples=("--ranks 13 --suits 4", "R S --derivation", "3 2 --distribution"),
)
