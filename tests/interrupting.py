"""Ctrl-C at every line, without timing."""

import ast
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path

from flint import ctx

import exactprob
from exactprob import limits

PACKAGE = str(Path(exactprob.__file__).parent)


def interrupted_everywhere(make, ask):
    """Check that ``ask(made)`` is still right after a KeyboardInterrupt anywhere in it.

    Each line of the package that it runs is interrupted on its first, second, middle and last
    visit, each time on a fresh ``make()``. Answers are compared by ``==``. Return how many
    interruptions there were.
    """
    expected, settings = ask(make()), (limits.current(), ctx.prec)
    visits = _run(ask, make(), None)
    assert visits, "ask runs no line of exactprob"
    stops = [
        (line, visit)
        for line, count in visits.items()
        for visit in sorted({1, min(2, count), (count + 1) // 2, count})
    ]
    for stop in stops:
        made = make()
        with suppress(KeyboardInterrupt):
            _run(ask, made, stop)
        assert (limits.current(), ctx.prec) == settings, f"settings changed by Ctrl-C at {stop}"
        assert ask(made) == expected, f"wrong after Ctrl-C at {stop}"
    return len(stops)


def _run(ask, made, stop):
    visits = Counter()

    def on_line(frame, event, _):
        line = frame.f_code.co_filename, frame.f_lineno
        if event == "line" and line[1] not in _cleaning_up(line[0]):
            visits[line] += 1
            if (line, visits[line]) == stop:
                raise KeyboardInterrupt
        return on_line

    def on_call(frame, *_):
        return on_line if frame.f_code.co_filename.startswith(PACKAGE) else None

    before = sys.gettrace()
    sys.settrace(on_call)
    try:
        ask(made)
    finally:
        sys.settrace(before)
    return visits


@cache
def _cleaning_up(path):
    """Return the lines at which a block is left. Python looks for no signal on its way there."""
    lines = set()
    for node in ast.walk(ast.parse(Path(path).read_text(encoding="utf-8"))):
        if isinstance(node, ast.With):
            lines.update(range(node.lineno, node.body[0].lineno))
        elif isinstance(node, ast.Try) and node.finalbody:
            lines.update(range(node.finalbody[0].lineno, node.finalbody[0].end_lineno + 1))
    return lines
