"""The same questions put to icepool and to stormpy, each from model to answer."""

import tempfile
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Any


def icepool_new21(n: int, k: int, w: int) -> Fraction:
    import icepool

    die = icepool.d(w)
    final = icepool.Die([0]).map(lambda score: score if score >= k else score + die, repeat="inf")
    return Fraction(final.probability("<=", n))


def icepool_fermat(a: int, b: int, target: int, p: str) -> Fraction:
    import icepool

    win, total = Fraction(p).as_integer_ratio()
    wins = (2 * target - a - b - 1) @ icepool.Die({1: win, 0: total - win})
    return Fraction(wins.probability(">=", target - a))


def icepool_turns(move: Callable[[int, int], int], last: int) -> Fraction:
    import icepool

    def turn(square: int) -> Any:
        return square if square == last else icepool.d6.map(lambda roll: move(square, roll))

    return Fraction(icepool.Die([0]).mean_time_to_absorb(turn))


def storm(module: str, query: str, *, head: str = "", kind: str = "dtmc", rewards: str = "") -> Any:
    """Solve a PRISM module: exactly or, if ``head`` names a constant, parametrically."""
    import stormpy

    paid = f"rewards\n{rewards}\nendrewards\n" if rewards else ""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pm")
        path.write_text(f"{kind}\n{head}\nmodule game\n{module}\nendmodule\n{paid}")
        program = stormpy.parse_prism_program(str(path))
    properties = stormpy.parse_properties(query, program)
    build = stormpy.build_model[stormpy.RationalFunction if head else stormpy.Rational]
    model = build(program, properties)
    result = stormpy.model_checking(model, properties[0], only_initial_states=True)
    return result.get_value(model.initial_states[0])


def storm_new21(n: int, k: int, w: int) -> Fraction:
    draws = " + ".join(f"1/{w} : (s'=s+{draw})" for draw in range(1, w + 1))
    module = f"s : [0..{k + w}] init 0;\n[] s < {k} -> {draws};"
    return Fraction(str(storm(module, f"P=? [F s >= {k} & s <= {n}]")))


def storm_fermat(a: int, b: int, target: int, p: str) -> Fraction:
    module = (
        f"a : [0..{target}] init {a};\nb : [0..{target}] init {b};\n"
        f"[] a < {target} & b < {target} -> {p} : (a'=a+1) + 1-{p} : (b'=b+1);"
    )
    return Fraction(str(storm(module, f"P=? [F a = {target}]")))


def storm_grid(edge: int, start: tuple[int, int]) -> Fraction:
    moves = " + ".join(f"1/4 : ({axis}'={axis}{sign}1)" for axis in "xy" for sign in "+-")
    module = (
        f"x : [0..{edge}] init {start[0]};\ny : [0..{edge}] init {start[1]};\n"
        f"[] x > 0 & x < {edge} & y > 0 & y < {edge} -> {moves};"
    )
    return Fraction(str(storm(module, "P=? [F x = 0]")))


def storm_ruin(start: int, goal: int) -> Callable[[Fraction], Fraction]:
    """Return the formula in p, as a function with which to compare it."""
    import stormpy

    module = (
        f"n : [0..{goal}] init {start};\n[] n > 0 & n < {goal} -> p : (n'=n+1) + 1-p : (n'=n-1);"
    )
    formula = storm(module, f"P=? [F n = {goal}]", head="const double p;")
    (p,) = formula.gather_variables()
    return lambda value: Fraction(
        str(formula.evaluate({p: stormpy.RationalFunctionCoefficient(str(value))}))
    )


def storm_stages(stages: int) -> Fraction:
    module = (
        f"n : [0..{stages + 1}] init 0;\n"
        f"[] n < {stages} & mod(n, 2) = 0 -> 1/2 : (n'=n) + 1/4 : (n'=n+1) + 1/4 : (n'=n+2);\n"
        f"[] n < {stages} & mod(n, 2) = 1 -> 1/3 : (n'=n) + 2/3 : (n'=n+1);"
    )
    return Fraction(str(storm(module, f"R=? [F n >= {stages}]", rewards="true : 1;")))


def storm_fair_walk(start: int, goal: int) -> Fraction:
    module = (
        f"n : [0..{goal}] init {start};\n[] n > 0 & n < {goal} -> 1/2 : (n'=n+1) + 1/2 : (n'=n-1);"
    )
    return Fraction(str(storm(module, f"P=? [F n = {goal}]")))


def storm_red_and_black(cards: int) -> Fraction:
    """Storm's rewards may not be negative, so stopping pays ``cards`` more than it should."""
    module = (
        f"r : [0..{cards}] init {cards};\nb : [0..{cards}] init {cards};\ndone : bool init false;\n"
        "[draw] !done & r + b > 0 -> r/(r+b) : (r'=max(r-1,0)) + b/(r+b) : (b'=max(b-1,0));\n"
        "[stop] !done -> (done'=true) & (r'=0) & (b'=0);"
    )
    paid = f"[stop] true : {cards} + b - r;"
    return Fraction(str(storm(module, "Rmax=? [F done]", kind="mdp", rewards=paid))) - cards
