"""Samples, counted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from exactprob.distribution import Distribution
from exactprob.errors import ParameterError, brief
from exactprob.numbers.native import native
from exactprob.numbers.outcomes import listed, refuse_counted_series
from exactprob.numbers.reading import read_count


class Tally(NamedTuple):
    """Distinct samples and how often each came: two lists, or two arrays of rising numbers."""

    values: Any
    counts: Any
    size: int

    @property
    def is_array(self) -> bool:
        return not isinstance(self.values, list)

    def pairs(self) -> Iterator[tuple[Any, int]]:
        return zip(map(native, self.values), map(int, self.counts), strict=True)


def read_tally(samples: Any, *, in_rows: bool) -> Tally:
    """Count the samples. With ``in_rows``, each row of an array is one, as a tuple."""
    if isinstance(samples, Distribution):
        raise ParameterError(
            "samples is a Distribution; give the samples first, the reference next"
        )
    if isinstance(samples, Mapping):
        if any(isinstance(n, float) and not n.is_integer() for n in samples.values()):
            raise ParameterError("samples holds shares; give how often each outcome came")
        counts = {x: read_count(n, f"the count of {brief(x)}") for x, n in samples.items()}
        tally = _of_counts({x: n for x, n in counts.items() if n})
    elif hasattr(samples, "__array__") or _has_narrow_floats(samples):
        refuse_counted_series(samples, "samples")
        tally = _of_array(samples, in_rows)
    elif isinstance(samples, list | tuple):
        tally = _of_items(samples)
    elif isinstance(samples, Iterable):
        tally = _of_items(listed(samples, "samples"))
    else:
        raise ParameterError(
            f"samples must be a list, an array or {{outcome: count}}, not {brief(samples)}"
        )
    if not tally.size:
        raise ParameterError("samples is empty; give at least one")
    return tally


def _has_narrow_floats(samples: Any) -> bool:
    """Tell whether it lists NumPy's float32 or float16, whose rounding an array makes known."""
    is_listed = isinstance(samples, list | tuple) and len(samples) > 0
    return is_listed and type(samples[0]).__name__ in ("float32", "float16")


def _of_counts(counts: Mapping[Any, int]) -> Tally:
    return Tally(list(counts), list(counts.values()), sum(counts.values()))


def _of_items(samples: Iterable[Any]) -> Tally:
    try:
        return _of_counts(Counter(samples))
    except TypeError as error:
        raise ParameterError(f"a sample is no outcome ({error}); make each a tuple") from None


def _of_array(samples: Any, in_rows: bool) -> Tally:
    import numpy

    array = numpy.asarray(samples)
    if in_rows and array.ndim == 2:
        return _of_items(zip(*array.T.tolist(), strict=True))
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        return _of_items(array.ravel().tolist())
    values, counts = numpy.unique(array, return_counts=True)
    return Tally(values, counts, array.size)
