"""Files that are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import click

from exactprob.errors import ParameterError


@contextmanager
def replacing(destination: str) -> Iterator[Path]:
    """Yield a path to write to, which takes the destination's place once it is whole."""
    given = Path(destination)
    if given.exists() and not given.is_file() and not given.is_dir():
        yield given  # A pipe or a device cannot be replaced.
        return
    target = given.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        raise ParameterError(f"cannot write {destination}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def emit(content: str | Iterable[str], destination: str | None) -> None:
    """Write a text, or its pieces as they come, and end the line."""
    pieces = chain([content] if isinstance(content, str) else content, "\n")
    if destination in (None, "-"):
        for piece in pieces:
            click.echo(piece, nl=False)
    else:
        with replacing(str(destination)) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(pieces)


def warn(message: str) -> None:
    click.echo(f"exactprob: note: {message}", err=True)
