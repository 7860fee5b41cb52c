"""Files that are written whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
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


def emit(content: str, destination: str | None) -> None:
    if destination in (None, "-"):
        click.echo(content)
    else:
        with replacing(str(destination)) as draft:
            draft.write_text(content + "\n", encoding="utf-8")


def warn(message: str) -> None:
    click.echo(f"exactprob: note: {message}", err=True)
