"""Solvers in a process of their own, and on executors."""

import ctypes
import importlib.util
import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar
from functools import partial, singledispatch
from itertools import product
from pathlib import Path
from unittest.mock import Mock

import numpy
import psutil
import pytest
import solvers

from exactprob import Fermat, New21, ParameterError, verify
from exactprob.verification.isolation import IsolatedSolver, _python

KINDS = Path(__file__).with_name("kinds_of_solver") / "__main__.py"


def isolated(solver, *inputs, timeout=30):
    with closing(IsolatedSolver(solver, timeout)) as solve:
        return solve(inputs)


def by_file_name(path, source, monkeypatch, name="by_file_name"):
    path.write_text(source)
    spec = importlib.util.spec_from_file_location(name, path)
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, name, module)
    spec.loader.exec_module(module)
    return module


def imported(path, source, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    return by_file_name(path, source, monkeypatch, path.stem)


def assert_gone(process_ids):
    def is_alive(process_id):
        try:
            return psutil.Process(process_id).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 20
    while (alive := list(filter(is_alive, process_ids))) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process_id in alive:
        psutil.Process(process_id).kill()
    assert not alive


def test_a_hang_or_a_crash_costs_one_case():
    def troubled(n):
        if n == 18:
            time.sleep(60)
        if n == 20:
            os._exit(3)
        return solvers.window(n, 17, 10)

    before = psutil.Process().children()
    report = verify(troubled, New21, range(17, 22), timeout=1.5)
    assert [c.status for c in report.checks] == ["ok", "timeout", "ok", "raised", "ok"]
    assert "exit code 3" in report.checks[3].note
    assert set(psutil.Process().children()) <= set(before)


def test_every_kind_of_solver_in_a_script_gives_what_it_gives_there(tmp_path):
    run = subprocess.run([sys.executable, KINDS], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (0, "all alike\n"), run.stderr


def test_the_child_is_no_fork_and_loads_no_sympy():
    assert isolated(lambda: sum(x in sys.modules for x in ("sympy", "flint", "numpy"))).value == 0


def test_printing_and_reading_do_not_disturb_the_pipes(capfd):
    def noisy():
        print("from Python")
        os.write(1, b"from C")
        return len(sys.stdin.read())

    assert isolated(noisy).value == 0
    assert tuple(capfd.readouterr()) == ("", "from Python\nfrom C")


def test_an_import_is_not_timed(tmp_path, monkeypatch):
    for number in range(8):
        (tmp_path / f"slow{number}.py").write_text("import time; time.sleep(0.25)")
    monkeypatch.syspath_prepend(tmp_path)
    assert isolated(lambda: len([__import__(f"slow{n}") for n in range(8)]), timeout=1.5).value == 8


MODULE = """
import sqlite3
database = sqlite3.connect(":memory:")
class Model:
    def solve(self, n):
        [[one]] = database.execute("select 1")
        return n + one
"""


def test_a_module_is_imported_again_with_what_cannot_be_copied(tmp_path, monkeypatch):
    model = imported(tmp_path / "with_database.py", MODULE, monkeypatch).Model()
    assert isolated(lambda n: 2 * model.solve(n), 3).value == 8


def test_a_module_that_verifies_as_it_is_imported_is_told_so(tmp_path, monkeypatch):
    source = (
        "import exactprob\ndef f(n): pass\nexactprob.verify(f, exactprob.New21, [1], timeout=30)"
    )
    with pytest.raises(ParameterError, match=r"calls verify as it is imported.*__main__"):
        imported(tmp_path / "eager.py", source, monkeypatch)


@pytest.mark.parametrize(
    ("held", "named"),
    [
        ((x for x in [1]), "generator"),
        (threading.Lock(), "lock"),
        (threading.local(), "local"),
        (ContextVar("depth"), "ContextVar"),
        (singledispatch(lambda n: 0), "weakref"),
        (numpy.frompyfunc(lambda n: 0, 1, 1), "ufunc"),
        (sys.modules["__main__"], "__main__"),
        (ctypes.CDLL(None), "CDLL"),
        (ctypes.CDLL(None).abs, "FuncPtr"),
    ],
)
def test_what_cannot_be_copied_is_named(held, named):
    with pytest.raises(ParameterError, match=f"{named}.*cannot be copied.*in a module"):
        verify(lambda n: held, New21, [1], timeout=30)


@pytest.mark.parametrize(
    ("lookup", "way"),
    [
        ("eval('ONE')", "eval"),
        ("sum(globals().get(name, 0) for name in ['ONE'])", "globals"),
        ("sys.modules[__name__].ONE", "sys.modules"),
    ],
)
def test_a_hidden_global_is_no_fault_of_the_solver(lookup, way, tmp_path, monkeypatch):
    source, script = f"import sys\nONE = 1\ndef f(n): return {lookup}", {"__name__": "__main__"}
    exec(source, script)
    with pytest.raises(ParameterError, match=f"globals through {way}.*in a module"):
        verify(script["f"], lambda n: 1, [1], timeout=30)
    assert isolated(imported(tmp_path / "hiding.py", source, monkeypatch).f, 1).value == 1


def test_a_method_called_eval_is_no_hidden_global():
    assert isolated(lambda n: n or n.eval(), 1).value == 1


def test_a_module_that_was_loaded_by_its_file_name_is_told_so(tmp_path, monkeypatch):
    module = by_file_name(tmp_path / "here.py", "def f(n): pass", monkeypatch)
    with pytest.raises(ParameterError, match=r"could not be loaded.*by_file_name.*in a module"):
        verify(module.f, New21, [1], timeout=30)


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("os._exit(7)", "exit code 7"), ("1 / 0", "ZeroDivision"), ("time.sleep(60)", "no answer")],
)
def test_a_child_that_cannot_start_is_not_awaited(trouble, message, tmp_path, monkeypatch):
    source = f"import os, time\nif os.getpid() != {os.getpid()}: {trouble}\ndef f(n): pass"
    module = imported(tmp_path / "fussy.py", source, monkeypatch)
    if "sleep" in trouble:
        monkeypatch.setattr("exactprob.verification.isolation._START_SECONDS", 1)
    with pytest.raises(ParameterError, match=f"could not be loaded.*{message}"):
        verify(module.f, New21, [1], timeout=1)


def test_an_interrupted_call_leaves_no_answer_for_the_next(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with closing(IsolatedSolver(abs, 30)) as solve:
        assert solve((1,)).value == 1
        with monkeypatch.context() as patch:
            patch.setattr("exactprob.verification.isolation._Worker._next_reply", interrupt)
            with pytest.raises(KeyboardInterrupt):
                solve((2,))
        assert solve((3,)).value == 3


@pytest.mark.parametrize(
    ("platform", "options"),
    [("win32", {"creationflags": 512}), ("linux", {"start_new_session": True})],
)
def test_the_child_is_out_of_reach_of_the_terminals_ctrl_c(platform, options, monkeypatch):
    system = Mock(CREATE_NEW_PROCESS_GROUP=512)
    with monkeypatch.context() as patch:
        patch.setattr("exactprob.verification.isolation.subprocess", system)
        patch.setattr(sys, "platform", platform)
        _python("worker")
    assert system.Popen.call_args.kwargs == options


SLEEPER = [sys.executable, "-S", "-c", "import time; time.sleep(100)"]


def test_the_solvers_own_processes_end_with_it():
    def solver(crashes, detaches):
        if crashes:
            os._exit(1)
        return subprocess.Popen(SLEEPER, start_new_session=detaches).pid

    with closing(IsolatedSolver(solver, 30)) as solve:
        orphan = solve((False, False)).value
        solve((True, False))
        detached = solve((False, True)).value
    assert_gone([orphan, detached])


def test_a_solver_stuck_in_native_code_dies_with_a_killed_parent():
    script = f"""
import ctypes, os, subprocess
from exactprob.verification.isolation import IsolatedSolver
def stuck():
    print(os.getpid(), subprocess.Popen({SLEEPER}).pid)
    ctypes.PyDLL(None).sleep(100)  # It holds the interpreter's lock.
IsolatedSolver(stuck, 100)(())
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as parent:
        family = set(map(int, parent.stderr.readline().split()))
        family |= {process.pid for process in psutil.Process(parent.pid).children()}
        parent.kill()
        assert len(family) == 3
        assert_gone(family)


def test_the_command_takes_a_file_with_dots_in_its_name(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = tmp_path / "837.new-21-game.py"
    path.write_text(Path(solvers.__file__).read_text())
    (tmp_path / "pickle.py").write_text("raise SystemExit('a file that hides one of Python')")
    assert cli("verify", "new21", "--solver", f"{path}:Solution.new21Game")[0] == 0


def same_report_on(executor):
    shrunk = verify(solvers.naive_points, Fermat, executor=executor)
    assert shrunk.to_json() == verify(solvers.naive_points, Fermat).to_json()

    def solver(n, k, w):
        return 0.0 if n == 1 else 1 / (k - 1)

    for options, sizes in (({}, (12, 5, 4)), ({"timeout": 30}, (2, 2, 2))):
        cases = list(product(range(sizes[0]), range(sizes[1]), range(1, sizes[2])))
        there = verify(solver, New21, iter(cases), executor=executor, **options)
        assert there.to_json() == verify(solver, New21, cases, **options).to_json()


SpawningPool = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, SpawningPool])
def test_a_pool_gives_the_same_report(kind):
    with kind(2) as executor:
        same_report_on(executor)
        with pytest.raises(ParameterError, match="the reference"):
            verify(solvers.window, New21, [(1, 1, 0)], executor=executor)


def test_a_worker_that_cannot_load_the_solver_or_dies_is_told_apart(tmp_path, monkeypatch):
    module = by_file_name(tmp_path / "here.py", "def f(n): pass", monkeypatch)
    with SpawningPool(1) as executor:
        with pytest.raises(ParameterError, match=r"could not be loaded.*by_file_name.*in a module"):
            verify(module.f, New21, [1], executor=executor)
        with pytest.raises(ParameterError, match="a worker of the executor died"):
            verify(lambda n: os._exit(1), New21, [1], executor=executor)


def test_dask_gives_the_same_report_and_tells_of_a_dead_worker():
    from distributed import Client, LocalCluster

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
    }
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        Client(cluster) as client,
    ):
        executor = client.get_executor()
        same_report_on(executor)
        with pytest.raises(ParameterError, match="a worker of the executor died"):
            verify(lambda n: os._exit(1), New21, [1], executor=executor)


OPENMP = """
static int scale;
void set_up(int given) { scale = given; }
int total(int n) {
    int sum = 0;
    #pragma omp parallel for reduction(+:sum) num_threads(2)
    for (int i = 0; i < n; i++) sum += scale;
    return sum;
}
"""


def test_a_library_that_has_used_openmp_is_set_up_again_by_its_module(tmp_path, monkeypatch):
    line = ["cc", "-fopenmp", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "threads.so"]
    if not shutil.which("cc") or subprocess.run(line, input=OPENMP.encode()).returncode:
        pytest.skip("no C compiler with OpenMP")
    source = f"import ctypes\nlib = ctypes.CDLL({str(tmp_path / 'threads.so')!r})\nlib.set_up(3)"
    source += "\ndef total(n): return lib.total(n)"
    total = imported(tmp_path / "native.py", source, monkeypatch).total
    assert total(100) == isolated(total, 100).value == 300
