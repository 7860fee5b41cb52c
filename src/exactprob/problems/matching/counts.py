"""Labels with how often each occurs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from exactprob.errors import ParameterError, brief
from exactprob.numbers.reading import Size, read_size
from exactprob.outcomes import listed, plain
from exactprob.rendering.text import source


class Counts(Mapping[Any, Size]):
    """An immutable, hashable ``{label: count}``, without the counts of 0."""

    def __init__(self, labels: Iterable[Any], name: str) -> None:
        counts: Counter[Any] = Counter()
        if isinstance(labels, Mapping):
            for label, count in labels.items():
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

    def total(self) -> Size:
        return sum(self._counts.values())
