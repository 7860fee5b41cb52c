"""What runs in a solver's own process. It starts often, so it loads no SymPy."""

import os
import pickle
import sys
import threading
import traceback
from typing import IO

import cloudpickle

from exactprob.verification.calling import call
from exactprob.verification.sending import unpack

GREETING = b"exactprob is listening\n"
IMPORTING = b""
_LENGTH_BYTES = 8

loading = threading.Event()
"""Set while this process imports its solver."""


def send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES, "big") + message)
    pipe.flush()


def receive(pipe: IO[bytes]) -> bytes | None:
    """Return the next message, or None if the other end is gone."""
    head = pipe.read(_LENGTH_BYTES)
    length = int.from_bytes(head, "big")
    message = pipe.read(length)
    return message if len(head) + len(message) == _LENGTH_BYTES + length else None


class _Line:
    """The pipes to the parent, moved to where the solver's reading and printing miss them."""

    def __init__(self) -> None:
        self.requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._replies.write(GREETING)
        self._lock, self._process_id = threading.Lock(), os.getpid()
        self._imported: set[str] = set()

    def reply(self, message: bytes) -> None:
        if os.getpid() == self._process_id:  # And not a fork that the solver made.
            with self._lock:
                send(self._replies, message)

    def find_spec(self, name: str, *_: object) -> None:
        """As the first of ``sys.meta_path``, tell the parent of each new import."""
        if name not in self._imported:
            self._imported.add(name)
            self.reply(IMPORTING)


def main() -> None:
    """Load the solver, and answer one case after another."""
    line = _Line()
    sys.meta_path.insert(0, line)
    if (parcel := receive(line.requests)) is None:
        return
    try:
        loading.set()
        solver = unpack(parcel)
        loading.clear()
    except BaseException as error:
        line.reply(pickle.dumps(f"{type(error).__name__}: {error}"))
        return
    line.reply(pickle.dumps(None))
    try:
        while (request := receive(line.requests)) is not None:
            line.reply(cloudpickle.dumps(call(solver, pickle.loads(request))))
    except BaseException:
        traceback.print_exc()
    os._exit(1)  # The solver's threads are not waited for.
