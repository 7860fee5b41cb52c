"""The process that ends a solver's process once the one that started it is gone.

A solver that is stuck in native code cannot notice that by itself.
"""

import os
import signal
import sys
import time
from contextlib import suppress

import psutil

_POLL_SECONDS = 0.1


def main() -> None:
    parent_id, solver_id = map(int, sys.stdin.read().split())
    with suppress(psutil.NoSuchProcess):
        parent, solver = psutil.Process(parent_id), psutil.Process(solver_id)
        # To outlast the solver would be to keep a number that another process may get.
        while solver.is_running() and _is_alive(parent):
            time.sleep(_POLL_SECONDS)
    kill_family(solver_id)


def _is_alive(process: psutil.Process) -> bool:
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def kill_family(leader_id: int) -> None:
    """Kill a process that leads a group, with all that it has started."""
    family = []
    with suppress(psutil.NoSuchProcess):
        leader = psutil.Process(leader_id)
        family = [leader, *leader.children(recursive=True)]
    for member in family:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":  # The group also holds those whose parents have died.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader_id, signal.SIGKILL)
