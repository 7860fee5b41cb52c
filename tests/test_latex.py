import shutil
import subprocess

import pytest
import sympy

from exactprob import (
    BetaPrior,
    Board,
    Distribution,
    Fermat,
    LonelyCards,
    Matching,
    New21,
    ParameterError,
    latex,
    verify,
    verify_simulation,
)

p, x = sympy.symbols("p x")
LABELS = [
    "50%_a&b",
    r"\input{secret}",
    "$x^2$ #1 ~{",
    "né ♠ λ 中",
    "a\n\nb",
    "long " * 60,
    "W" * 150,
]
PROBLEMS = [
    Fermat("a", "b", "K", "p"),
    Fermat("a", "b", "K", "p", draw="d"),
    Fermat("a", "b", "K", BetaPrior("alpha", "beta")),
    Fermat(9, 5, p="3/5"),
    Fermat(2, 3, p=[sympy.Rational(1, game + 2) for game in range(14)]),
    Fermat(0, 0, 10**9, "0.50001"),
    Fermat(0, 0, 100, "p"),
    Fermat("wins_so_far", "b", "K", sympy.Symbol("50%_a&b")),
    New21("n", "k", "W"),
    New21(),
    New21("limit", "stop_at", "max_draw"),
    New21(21, 17, "maxPts"),
    Fermat("winsOfFermat", "winsOfPascal", "winsThatItTakes", "chanceInAGame"),
    New21(10_004, 10_000, 10),
    LonelyCards("R", "S"),
    LonelyCards(),
    LonelyCards(10**9, 40),
    Matching(LABELS[:4] * 2 + ["A"] * 9, LABELS[:3] + ["A"] * 8),
    Board(60, [(i, (i + step) % 60) for i in range(60) for step in (0, 1)]),
]


def hostile(n, k, w):
    raise ValueError(" ".join(LABELS))


EXPORTS = {
    **{
        repr(problem)[:60]: lambda p=problem: [p, p.derivation(), *map(p.formula, p.forms)]
        for problem in PROBLEMS
    },
    "recurrence": lambda: [New21("n", "k", "W").recurrence()],
    "long fraction": lambda: [New21(10_004, 10_000, 10).probability()],
    "long polynomials": lambda: [
        sympy.expand((3 - 7 * p) ** 200),
        sympy.expand(LonelyCards().rook_polynomial(x)),
    ],
    "rational function": lambda: [Fermat(0, 1, 6, BetaPrior("alpha", "beta")).probability()],
    "tables": lambda: [
        New21().final_score(),
        LonelyCards().first_match(),
        New21(0, 300, 10).draws(),
    ],
    "symbolic tables": lambda: [
        Fermat(0, 0, 8, p).final_score(),
        Fermat(6, 6, p=BetaPrior("a", "b")).final_score(),
    ],
    "reports": lambda: [
        verify(hostile, New21),
        verify(lambda n: 0.5, New21),
        verify_simulation(3, 9, 0.5),
    ],
    "labels": lambda: [Distribution.uniform(LABELS)],
}
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled(document, folder):
    """Compile a document, fail on an overfull box, and return the log."""
    (folder / "export.tex").write_text(document, encoding="utf-8")
    command = [
        "pdflatex",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "-no-shell-escape",
        "export.tex",
    ]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout[-1500:]
    assert not [line for line in run.stdout.splitlines() if "Overfull" in line]
    return run.stdout


@needs_tex
@pytest.mark.parametrize("name", EXPORTS)
def test_exports_compile_and_fit_the_page(name, tmp_path):
    for export in EXPORTS[name]():
        compiled(latex(export, standalone=True), tmp_path)


@needs_tex
def test_a_line_that_is_too_wide_would_be_noticed(tmp_path):
    with pytest.raises(AssertionError):
        compiled(latex(x, standalone=True).replace("&x", "&" + "x" * 200), tmp_path)


@needs_tex
def test_a_long_table_breaks_across_pages(tmp_path):
    assert "(1 page" not in compiled(
        latex(Distribution.uniform(range(200)), standalone=True), tmp_path
    )


@needs_tex
def test_the_command_line_writes_documents(cli, tmp_path):
    flags = ["--formula", "--derivation", "--distribution", "--digits", 500, "--standalone"]
    code, output, _ = cli("lonely-cards", 3, 3, *flags)
    assert code == 0
    compiled(output, tmp_path)


def test_formulas_read_as_in_a_textbook():
    assert r"\left(R S - j\right)!" in latex(LonelyCards("R", "S").formula())
    assert r"\left(\frac{1}{3}\right)^{j} \left(\frac{2}{3}\right)^{4 - j}" in latex(
        Fermat(8, 7, p="1/3").formula()
    )
    assert latex(Fermat(8, 7, p=p).formula()) == (
        r"\sum_{j=2}^{4} {\binom{4}{j}} p^{j} \left(1 - p\right)^{4 - j}"
    )
    assert sympy.latex(Fermat("a", "b", "K", p).formula("beta") ** 2) == (
        r"\left(I_{p}\left(K - a, K - b\right)\right)^{2}"
    )


@pytest.mark.parametrize("problem", PROBLEMS[:4] + PROBLEMS[8:], ids=repr)
def test_no_internal_names_show(problem):
    tex = latex(problem.derivation())
    for name in ("Finite", "Coefficient", "Regularized", "BetaRatio", "Power", "Dummy", "p - 1"):
        assert name not in tex


def test_what_is_abbreviated_says_so():
    assert "digits omitted" in latex(New21(10_004, 10_000, 10))
    assert "terms omitted" in latex(Fermat(0, 0, 200, p))
    assert "rows omitted" in Distribution.uniform(range(100))._repr_latex_()


def test_labels_stay_text():
    table = latex(Distribution.uniform(LABELS))
    assert r"\text{50}\%\_\text{a}\&\text{b}" in table
    assert r"\input" not in table


def test_display_shows_the_fraction_beside_its_decimal():
    assert r"P = \frac{31}{32} = 0.96875" in Fermat(9, 5)._repr_latex_()


def test_display_starts_no_long_computation(monkeypatch):
    monkeypatch.setattr("exactprob.kernels.points.series", None)
    assert r"\approx 0.6" in Fermat(0, 0, 10**6, "0.5001")._repr_latex_()


@pytest.mark.parametrize("bad", [None, [1], New21])
def test_what_has_no_latex(bad):
    with pytest.raises(ParameterError, match="latex"):
        latex(bad)


@needs_tex
@pytest.mark.parametrize("problem", ["new21", "fermat", "board"])
def test_tables_of_vectors_compile(problem, cli, tmp_path):
    compiled(cli("table", problem, "--standalone")[1], tmp_path)
