"""A solver in a process of its own, so that a hang or a crash costs one case."""

import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from exactprob.errors import ParameterError
from exactprob.verification.judging.result import Result
from exactprob.verification.running.calling import call

_CAN_FORK = hasattr(os, "fork")
_POLL_SECONDS = 0.05


class IsolatedSolver:
    def __init__(self, solver: Callable[..., Any], timeout: float) -> None:
        self._solver, self._timeout = solver, timeout
        self._child: _Forked | _Spawned | None = None

    def __call__(self, inputs: tuple[Any, ...]) -> Result:
        child = self._child or self._start()
        deadline = time.monotonic() + self._timeout
        with suppress(EOFError, OSError):
            self._pipe.send(inputs)
            # Another thread's child may hold this pipe open, so a death need not close it.
            while child.exit_code() is None:
                left = deadline - time.monotonic()
                if self._pipe.poll(max(0, min(left, _POLL_SECONDS))):
                    result: Result = self._pipe.recv()
                    return result
                if left < 0:
                    self.close()
                    return Result(None, "timeout", f"no answer in {self._timeout:g} s")
        self.close()
        return Result(None, "raised", f"its process died, with exit code {child.exit_code()}")

    def _start(self) -> "_Forked | _Spawned":
        self._pipe, theirs = multiprocessing.Pipe()
        self._child = (
            _Forked(self._solver, theirs, self._pipe)
            if _CAN_FORK
            else _Spawned(self._solver, theirs)
        )
        theirs.close()
        try:
            self._pipe.recv()  # Starting up does not count against the first case.
        except EOFError:
            self.close()
            raise ParameterError(
                "the solver's process did not start; in a script, call verify under "
                "if __name__ == '__main__'"
            ) from None
        return self._child

    def close(self) -> None:
        if self._child is not None:
            self._child.stop()
            self._child = None
            self._pipe.close()


def _serve(solver: Callable[..., Any], pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            pipe.send(call(solver, pipe.recv()))


class _Forked:
    """Forking needs no pickle, so it suits ctypes, and it works in a pool's daemon workers."""

    def __init__(
        self, solver: Callable[..., Any], pipe: Connection, parents_end: Connection
    ) -> None:
        self._code: int | None = None
        sys.stdout.flush()
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", DeprecationWarning
            )  # Of threads; the timeout covers it.
            self._pid = os.fork()
        if self._pid == 0:
            try:
                os.setsid()  # So that stopping it stops the programs that it started.
                parents_end.close()
                _serve(solver, pipe)
            finally:
                os._exit(1)

    def exit_code(self, flags: int = getattr(os, "WNOHANG", 0)) -> int | None:
        if self._code is None:
            pid, status = os.waitpid(self._pid, flags)
            self._code = os.waitstatus_to_exitcode(status) if pid else None
        return self._code

    def stop(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._pid, signal.SIGKILL)
        self.exit_code(0)


class _Spawned:
    def __init__(self, solver: Callable[..., Any], pipe: Connection) -> None:
        arguments = (pickled(solver, "timeout"), pipe)
        self._process = multiprocessing.get_context("spawn").Process(
            target=_serve_pickled, args=arguments
        )
        self._process.start()

    def exit_code(self) -> int | None:
        return self._process.exitcode

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def _serve_pickled(solver: bytes, pipe: Connection) -> None:
    _serve(pickle.loads(solver), pipe)


def pickled(value: object, option: str) -> bytes:
    try:
        return bytes(cloudpickle.dumps(value))
    except Exception as error:
        raise ParameterError(
            f"{option} needs a solver and a reference that can be sent to another process "
            f"({error}); load what cannot be pickled inside the function"
        ) from error
