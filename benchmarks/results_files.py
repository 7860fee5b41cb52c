"""What ``exactprob verify --results`` needs for a long file, and what ``timeout=`` adds."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

from openpyxl import Workbook

from benchmarks.timing import best, ratio, require_equal, shown
from exactprob.verification.isolation import IsolatedSolver

_NAMES = ("a", "b", "target", "p", "result")


def _rows(count: int) -> Iterator[tuple[float, ...]]:
    """Yield right results, each with a chance of its own, so that few cells repeat."""
    generator = random.Random(0)
    for _ in range(count):
        needed, p = generator.randint(1, 9), generator.randrange(1, 2**15) / 2**15
        yield 10 - needed, 9, 10, p, p**needed


def _write(path: Path, count: int) -> None:
    if path.suffix == ".xlsx":
        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(_NAMES)
        for row in _rows(count):
            sheet.append(row)
        book.save(path)
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([_NAMES, *_rows(count)])
        elif path.suffix == ".jsonl":
            file.writelines(
                json.dumps(dict(zip(_NAMES, x, strict=True))) + "\n" for x in _rows(count)
            )
        else:
            columns = (dict(enumerate(column)) for column in zip(*_rows(count), strict=True))
            json.dump(dict(zip(_NAMES, columns, strict=True)), file)


def _verified(path: Path, *flags: str) -> tuple[float, float, float]:
    """Return the CPU seconds, the longest silence and the peak bytes of the command."""
    line = [sys.executable, "-m", "exactprob", "verify", "fermat", "--results", str(path), *flags]
    last, silence = time.monotonic(), 0.0
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        while True:
            output = os.read(run.stderr.fileno(), 4096)
            now = time.monotonic()
            last, silence = now, max(silence, now - last)
            if not output:
                break
        _, status, usage = os.wait4(run.pid, 0)
    require_equal(status, 0, path.name)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, silence, peak


def a_million_rows(count: int = 1_000_000) -> Iterator[list[str]]:
    yield ["file", "CPU time", "times that of CSV", "longest silence", "peak memory"]
    first = None
    for title, suffix in [
        ("CSV", "csv"),
        ("JSON Lines", "jsonl"),
        ("pandas' JSON", "json"),
        ("workbook", "xlsx"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"results.{suffix}")
            # In a process of its own, or the command would inherit this one's peak memory.
            with ProcessPoolExecutor(1) as writer:
                writer.submit(_write, path, count).result()
            seconds, silence, peak = _verified(path)
        first = first or seconds
        yield [title, shown(seconds), ratio(seconds, first), shown(silence), f"{peak / 1e6:.0f} MB"]


def _isolated_calls(count: int) -> None:
    with closing(IsolatedSolver(abs, 60)) as solve:
        for _ in range(count):
            require_equal(solve((-1,)).value, 1, "abs")


def cost_of_a_timeout() -> Iterator[list[str]]:
    yield ["with `timeout=`", "time", "times a bare start of Python"]
    bare, _ = best(partial(subprocess.run, [sys.executable, "-c", "pass"], check=True))
    start, _ = best(partial(_isolated_calls, 1))
    many, _ = best(partial(_isolated_calls, 10_001))
    yield ["starting the solver's process", shown(start), ratio(start, bare)]
    yield ["10,000 more calls", shown(many - start), ratio(many - start, bare)]
