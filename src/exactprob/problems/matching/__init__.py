"""Any deck against any calls."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.numbers.interface import Interface, Parameter


def _read_labels(text: str) -> object:
    if re.search(r"""[][(){}='"]|:[0-9]{1,3},[0-9]{3}(,|$)""", text):
        raise ParameterError(f"{brief(text)} is unclear; write labels as in A:1000,K:4,joker")
    words = re.findall(r"[^\s,]+", text)
    if len(words) == 1 and ":" not in text and "," not in text:
        return words[0]
    from exactprob.numbers.reading import read_size

    counts: dict[str, Any] = {}
    for word in words:
        label, colon, count = word.partition(":")
        if not label:
            raise ParameterError(f"{brief(word)} has no label; write it as A or A:4")
        counts[label] = counts.get(label, 0) + (
            read_size(count, f"the count of {label}") if colon else 1
        )
    return counts


def _write_labels(labels: Any) -> str:
    counts = labels if isinstance(labels, Mapping) else Counter(labels)
    return ",".join(f"{label}:{count}" for label, count in counts.items())


INTERFACE = Interface(
    command="matching",
    home=f"{__name__}.model:Matching",
    summary="Deal any deck against a list of calls. Is no card the one called?",
    parameters=(
        Parameter(
            "deck",
            "The cards: letters as one word, or labels as in A:4,K:4,joker",
            read=_read_labels,
            write=_write_labels,
            is_labels=True,
        ),
        Parameter(
            "calls",
            "The calls, written in the same way",
            read=_read_labels,
            write=_write_labels,
            is_labels=True,
        ),
    ),
    distributions=("matches",),
    examples=("MISSISSIPPI MISSISSIPPI", "A:4,K:4,Q:4,joker:2 A:2,K:2,Q:2 --distribution"),
)
