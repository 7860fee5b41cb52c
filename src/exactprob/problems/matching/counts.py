"""Labels with how often each occurs."""

import re
from collections import Counter
from collections.abc import ItemsView, Iterable, Iterator, Mapping
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.numbers.outcomes import listed, plain
from exactprob.numbers.reading import Size, read_size
from exactprob.rendering.text import source


class Counts(Mapping[Any, Size]):
    """An immutable, hashable ``{label: count}``, without the counts of 0."""

    def __init__(self, labels: Iterable[Any], name: str) -> None:
        counts: Counter[Any] = Counter()
        if isinstance(labels, Mapping | ItemsView):
            for label, count in dict(labels).items():
                counts[plain(label)] += read_size(count, f"{name}[{brief(label)}]")
        elif isinstance(labels, Iterable):
            counts.update(map(plain, listed(labels, name)))
        else:
            raise ParameterError(
                f"{name} must be a list of labels or {{label: count}}, not {brief(labels)}"
            )
        self._counts = {label: count for label, count in counts.items() if count != 0}

    def __getitem__(self, label: Any) -> Size:
        return self._counts[label]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._counts)

    def __len__(self) -> int:
        return len(self._counts)

    def __hash__(self) -> int:
        return hash(frozenset(self._counts.items()))

    def __repr__(self) -> str:
        return source(self._counts)


def refuse_misreading(given: object, name: str, counts: Counts, others: Counts) -> None:
    """Refuse labels that are valid as they stand, but were plainly meant another way."""
    if isinstance(given, str) and len(given) > 1 and given in others:
        raise ParameterError(
            f"{name} is {brief(given)}, which would be read letter by letter; for the one label "
            f"write [{brief(given)}], or {given[:40]}:1 on the command line"
        )
    if isinstance(given, str) and re.search(r"\w:[0-9]", given):
        raise ParameterError(f"{name} is {brief(given)}; write counts as {{label: count}}")
    is_pairs = all(type(x) is tuple and len(x) == 2 and type(x[1]) is int for x in counts)
    if is_pairs and any(pair[0] in others for pair in counts) and others.keys().isdisjoint(counts):
        raise ParameterError(f"{name} looks like pairs of a label and a count; pass dict({name})")
