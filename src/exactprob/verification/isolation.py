"""A solver in a process of its own, so that a hang or a crash costs one case.

The process is a fresh interpreter on every system. A fork can deadlock once threads have run, as
those of OpenMP do, and ``multiprocessing`` reruns scripts and lets no daemon have children.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from exactprob.errors import ParameterError
from exactprob.verification import worker
from exactprob.verification.calling import Result
from exactprob.verification.keeper import kill_family
from exactprob.verification.sending import not_loaded, pack, pickled

_POLL_SECONDS = 0.05
_START_SECONDS = 120.0  # The longest silence while a solver loads, unless its timeout is longer.
_EXIT_SECONDS = 1.0  # From the closing of its pipe to the end of a process.
# The standard library comes first until our own modules are in, whatever the user's are called.
_BOOT = (
    "import sys; sys.path[:] = sys.argv[2:3] + [p for p in sys.path if p] + sys.argv[3:]; "
    "__import__(sys.argv[1], fromlist=['main']).main()"
)


class IsolatedSolver:
    """Calls a solver, and starts its process anew after a hang or a death. One for each thread."""

    def __init__(self, solver: Callable[..., Any], timeout: float) -> None:
        self._solver, self._timeout = solver, timeout
        self._parcel: bytes | None = None
        self._worker: _Worker | None = None

    def __call__(self, inputs: tuple[Any, ...]) -> Result:
        request = pickled(inputs, "timeout")
        try:
            result: Result = (self._worker or self._start()).ask(request, self._timeout)
            return result
        except _NoAnswer as silence:
            self.close()
            return silence.result
        except BaseException:
            self.close()  # Or its answer would be taken for that of the next case.
            raise

    def _start(self) -> "_Worker":
        if worker.loading.is_set():  # Each process would start the next.
            raise ParameterError(
                "the solver's module calls verify as it is imported; put that call under "
                "if __name__ == '__main__'"
            )
        self._parcel = self._parcel or pack(self._solver)
        self._worker = _Worker()
        try:
            trouble = self._worker.ask(self._parcel, max(_START_SECONDS, self._timeout))
        except _NoAnswer as silence:
            trouble = silence.result.note
        if trouble is not None:
            raise not_loaded("a process of its own", trouble)
        return self._worker

    def close(self) -> None:
        running, self._worker = self._worker, None
        if running is not None:
            running.stop()


class _NoAnswer(Exception):
    def __init__(self, status: str, note: str) -> None:
        self.result = Result(None, status, note)


class _Worker:
    def __init__(self) -> None:
        self._replies: SimpleQueue[bytes | None] = SimpleQueue()
        self._process = _python("worker", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._keeper = _python("keeper", stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        with self._keeper.stdin as orders:
            orders.write(f"{os.getpid()} {self._process.pid}".encode())
        # Only a thread can wait for a pipe with a time limit on every system.
        arguments = self._process.stdout, self._replies
        threading.Thread(target=_listen, args=arguments, daemon=True).start()

    def ask(self, request: bytes, seconds: float) -> Any:
        with suppress(OSError):  # If it has died, the wait below will say how.
            worker.send(self._process.stdin, request)
        while (reply := self._next_reply(seconds)) == worker.IMPORTING:
            pass  # An import starts the clock again: the caller had paid for it long ago.
        return pickle.loads(reply)

    def _next_reply(self, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        while True:
            # A process that the solver forked may hold the pipe open, so a death need not close it.
            is_dead, left = self._process.poll() is not None, deadline - time.monotonic()
            with suppress(Empty):
                reply = self._replies.get(timeout=max(0, min(left, _POLL_SECONDS)))
                if reply is not None:
                    return reply
                is_dead = True
            if is_dead:
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(_EXIT_SECONDS)
                code = self._process.returncode
                raise _NoAnswer("raised", f"its process died, with exit code {code}")
            if left < 0:
                raise _NoAnswer("timeout", f"no answer in {seconds:g} s")

    def stop(self) -> None:
        kill_family(self._process.pid)
        self._keeper.kill()
        self._process.wait()
        self._keeper.wait()
        with suppress(OSError):
            self._process.stdin.close()


def _python(module: str, **pipes: int) -> Any:
    """Run a neighbouring module's ``main``, out of reach of the terminal's Ctrl-C."""
    home = str(Path(__file__).parents[__name__.count(".")])
    paths = [os.path.abspath(path) for path in sys.path if isinstance(path, str)]
    flags = ["-u", *["-O"] * sys.flags.optimize]
    line = [sys.executable, *flags, "-c", _BOOT, f"{__package__}.{module}", home, *paths]
    if sys.platform == "win32":  # It ignores start_new_session.
        return subprocess.Popen(line, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **pipes)
    return subprocess.Popen(line, start_new_session=True, **pipes)  # type: ignore[call-overload]


def _listen(pipe: IO[bytes], replies: "SimpleQueue[bytes | None]") -> None:
    with pipe:
        for line in pipe:  # Python's own start-up may have printed something.
            if line.endswith(worker.GREETING):
                break
        while (reply := worker.receive(pipe)) is not None:
            replies.put(reply)
    replies.put(None)
