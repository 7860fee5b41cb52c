import itertools
import math
import subprocess
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest
from interrupting import interrupted_everywhere

from exactprob import (
    BetaPrior,
    Fermat,
    LonelyCards,
    New21,
    ParameterError,
    TooLargeError,
    limits,
    progress,
    set_limits,
)
from exactprob.limits import machine_memory


@pytest.mark.parametrize("size", [10**10, 10**400], ids=["1e10", "1e400"])
@pytest.mark.parametrize(
    "job",
    [
        lambda n: New21(n + 3, n, 10).probability(),
        lambda n: New21(n + 3, n, 10).probability(method="recurrence"),
        lambda n: New21(n, n, 10).final_score(),
        lambda n: New21(1, 1, n).final_score(),
        lambda n: New21(n, n, 10).draws(),
        lambda n: New21(n, n, 10).simulate(1),
        lambda n: New21(n + 3, n, 10).formula().doit(),
        lambda n: New21().simulate(n),
        lambda n: New21().evalf(n),
        lambda n: Fermat(0, 0, n, "3/5").probability(),
        lambda n: Fermat(0, 0, n, "3/5").probability(method="dp"),
        lambda n: Fermat(0, 0, n, "3/5").final_score(),
        lambda n: Fermat(0, 0, n, "3/5").formula("negative_binomial").doit(),
        lambda n: Fermat(0, 0, n, "p").probability(),
        lambda n: Fermat(0, 0, n, "p").final_score(),
        lambda n: Fermat(0, 1, n, BetaPrior("1/2", "1/3")).probability(),
        lambda n: Fermat(0, 1, n, BetaPrior()).final_score(),
        lambda n: Fermat(0, 1, n, BetaPrior("a", "b")).probability(),
        lambda n: Fermat(0, 0, 30, [f"p{game}" for game in range(59)]).probability(),
        lambda n: LonelyCards(n, 4).probability(),
        lambda n: LonelyCards(4, n).probability(),
        lambda n: LonelyCards(n, 4).matches(),
        lambda n: LonelyCards(n, 4).first_match(),
        lambda n: LonelyCards(4, n).rook_polynomial("x"),
        lambda n: LonelyCards(n, 4).rook_polynomial(2),
        lambda n: LonelyCards().matches().moment(n),
    ],
)
def test_huge_jobs_are_refused(job, size):
    with pytest.raises(TooLargeError):
        job(size)


def test_a_refusal_points_to_digits_and_to_the_limit():
    with pytest.raises(TooLargeError, match=r"set_limits.*evalf"):
        LonelyCards(10**9, 4).probability()


@pytest.mark.parametrize("tight", [{"seconds": 1e-4}, {"memory": 1000}])
def test_limits_can_be_lowered_and_raised(tight):
    problem = LonelyCards(500, 4)
    with set_limits(**tight):
        with pytest.raises(TooLargeError):
            problem.probability()
        with set_limits(seconds=math.inf, memory=math.inf):
            lifted = problem.probability()
    assert problem.probability() == lifted


def test_the_machines_memory_bounds_a_lifted_limit():
    with (
        set_limits(seconds=math.inf, memory=math.inf),
        pytest.raises(TooLargeError, match="process"),
    ):
        Fermat(0, 0, 10**14, "3/5").probability()


@pytest.mark.parametrize("bad", [0, -1, math.nan, "9", True])
def test_bad_limits(bad):
    with pytest.raises(ParameterError, match="seconds"):
        set_limits(seconds=bad)


@pytest.mark.parametrize(
    "problem",
    [New21(10**6 + 4, 10**6, 10), Fermat(0, 0, 10**6, "3/5"), LonelyCards(25_000, 4)],
    ids=repr,
)
def test_large_jobs_fit_in_a_gigabyte_and_agree_with_the_enclosure(problem):
    with set_limits(memory=1e9):
        exact = problem.probability()
    assert exact.p / exact.q == float(problem)


def test_blocks_that_overlap_in_two_threads_each_undo_their_own():
    before, turns = limits.current(), threading.Barrier(2)

    def other():
        with set_limits(seconds=7, states=9):
            turns.wait()
            turns.wait()

    thread = threading.Thread(target=other)
    with set_limits(seconds=5, memory=1e6):
        thread.start()
        turns.wait()
        both = limits.current()
    left = limits.current()
    turns.wait()
    thread.join()
    assert (both, left, limits.current()) == ((7, 1e6, 9), (7, before.memory, 9), before)


def test_a_block_undoes_the_plain_calls_in_it_however_many():
    before = limits.current()
    with set_limits():
        set_limits(states=3)
        for seconds in range(1, 300):
            set_limits(seconds=seconds)
        assert limits.current() == (299, before.memory, 3)
    assert limits.current() == before


@pytest.mark.parametrize(
    ("groups", "file"),
    [
        ("0::/", "memory.max"),
        ("0::/jobs/mine", "jobs/memory.max"),
        ("2:cpu:/\n1:memory:/mine", "memory/mine/memory.limit_in_bytes"),
    ],
)
def test_a_containers_memory_counts(tmp_path, groups, file):
    home = tmp_path / "sys/fs/cgroup"
    files = {tmp_path / "proc/self/cgroup": groups, home / "memory.max": "max", home / file: "5000"}
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
    assert machine_memory(tmp_path) == 5000


def test_the_memory_is_known_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**50))
    monkeypatch.setattr(sys, "platform", "win32")
    assert machine_memory(tmp_path) == 2**50


def test_a_progress_bar_in_jupyter_goes_away_and_uses_no_stderr(monkeypatch):
    shown = []
    handle = SimpleNamespace(update=lambda bundle, raw: shown.append(bundle))
    monkeypatch.setattr("IPython.display.display", lambda *_, **__: handle)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", type("OutStream", (), {"__module__": "ipykernel.iostream"})())
        with progress.Progress("the job", "steps", 3) as bar:
            bar.advance()
    assert shown[0]["text/plain"].startswith("the job")
    assert shown[-1] == {}


def test_ctrl_c_leaves_no_limit_precision_or_lock_behind():
    def ask(problem):
        return problem.evalf(20), float(problem)

    assert interrupted_everywhere(lambda: Fermat(3, 4, p="1/sqrt(2)"), ask) > 100
    elsewhere = threading.Thread(target=ask, args=[Fermat(3, 4, p="1/sqrt(2)")], daemon=True)
    elsewhere.start()
    elsewhere.join(60)
    assert not elsewhere.is_alive()


def test_an_interrupt_leaves_no_short_limit_behind():
    def interrupt_at(line):
        seen = itertools.count()

        def trace(frame, event, argument):
            if next(seen) == line:
                raise KeyboardInterrupt
            return trace

        return trace

    kept, tracer = [], sys.gettrace()
    for line in range(60):
        sys.settrace(interrupt_at(line))
        try:
            limits.within(0.002, limits.current)
        except KeyboardInterrupt as error:
            kept.append(error)  # As a notebook keeps the last one, with its frames.
        finally:
            sys.settrace(tracer)
        assert limits.current().seconds == 60
    assert 10 < len(kept) < 60


def test_a_progress_bar_leaves_multiprocessing_alone():
    script = """
import multiprocessing
from exactprob import progress
progress._QUIET_SECONDS = -1
with progress.Progress("a job", "steps") as job:
    job.advance()
multiprocessing.set_start_method("spawn")
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (run.returncode, "a job" in run.stderr) == (0, True)
