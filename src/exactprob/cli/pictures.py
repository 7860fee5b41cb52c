"""The ``--plot`` flag."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from exactprob.cli.files import replacing

_SUFFIXES = (".png", ".pdf", ".svg")


def plot_option(subject: str) -> click.Option:
    return click.Option(
        ["--plot"],
        metavar="FILE",
        callback=_checked,
        help=f"Draw {subject} in a .png, .pdf or .svg file.",
    )


def _checked(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    if path is not None:
        if Path(path).suffix.lower() not in _SUFFIXES:
            raise click.BadParameter(f"the name must end in one of {', '.join(_SUFFIXES)}.")
        import exactprob.plot  # noqa: F401  # A missing extra is told before any long work.
    return path


def save_plot(path: str, draw: Callable[[Any, Any], object]) -> None:
    """Save what ``draw(plot module, axes)`` draws."""
    from exactprob import plot
    from exactprob.plot.style import detached_axes

    figure, ax = detached_axes()
    draw(plot, ax)
    with replacing(path) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=150)
