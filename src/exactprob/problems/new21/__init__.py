"""New 21."""

from exactprob.numbers.interface import Interface, Parameter

INTERFACE = Interface(
    command="new21",
    home=f"{__name__}.model:New21",
    summary="Add draws from 1..MAX_DRAW until the score reaches STOP_AT. Is it at most LIMIT?",
    parameters=(
        Parameter("limit", "The highest score that wins", "21", ("n",), slider=(0, 21, 60)),
        Parameter("stop_at", "The score at which drawing stops", "17", ("k",), slider=(0, 17, 50)),
        Parameter("max_draw", "The largest draw", "10", ("maxPts", "W"), slider=(1, 10, 20)),
    ),
    distributions=("final_score", "draws"),
    examples=("21 17 10", "n k W --formula", "1000000050 1000000000 100 --digits 30"),
)
