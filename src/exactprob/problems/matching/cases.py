"""Inputs (deck, calls) on which to verify a solver of Matching."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any


def cases() -> Iterator[tuple[Any, ...]]:
    def words(letters: str, longest: int) -> list[str]:
        lengths = range(1, longest + 1)
        return [
            "".join(word) for n in lengths for word in combinations_with_replacement(letters, n)
        ]

    yield from ((deck, calls) for deck in words("ABC", 5) for calls in words("ABD", len(deck)))
    suit = "A23456789TJQK"
    yield from [
        ("MISSISSIPPI",) * 2,
        (suit * 4, suit),
        (suit * 4 + "XX", suit * 4),
        (suit * 16,) * 2,
    ]
