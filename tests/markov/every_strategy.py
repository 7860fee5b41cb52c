"""Small games solved by trying every strategy, with SymPy's matrices and no code of the package."""

from itertools import product

import sympy

UNDEFINED = sympy.nan


def totals(moves, rewards, payoffs):
    """Return each state's expected total where nobody chooses. moves: {state: {state: chance}}."""
    reach = {state: {state, *moves.get(state, ())} for state in [*moves, *payoffs]}
    for middle, state in product(reach, repeat=2):
        if middle in reach[state]:
            reach[state] |= reach[middle]
    values = dict(payoffs)
    for state in moves:
        if state not in values and all(state in reach[other] for other in reach[state]):
            values |= dict.fromkeys(
                reach[state], _endless_total(sorted(reach[state]), moves, rewards)
            )
    settled = dict(values)
    for state in moves.keys() - settled.keys():
        endless = [settled[x] for x in reach[state] & settled.keys() if not settled[x].is_finite]
        if endless:
            values[state] = sum(endless)
    rest = [state for state in moves if state not in values]
    if rest:
        paid = [
            rewards[i] + sum(c * values[j] for j, c in moves[i].items() if j not in rest)
            for i in rest
        ]
        solved = (sympy.eye(len(rest)) - _matrix(rest, moves)).LUsolve(sympy.Matrix(paid))
        values |= zip(rest, solved, strict=True)
    return values


def _matrix(states, moves):
    return sympy.Matrix([[moves[i].get(j, 0) for j in states] for i in states])


def _endless_total(states, moves, rewards):
    if not any(rewards[state] for state in states):
        return sympy.S.Zero
    (shares,) = (_matrix(states, moves).T - sympy.eye(len(states))).nullspace()
    rate = sum(share * rewards[state] for share, state in zip(shares, states, strict=True))
    return sympy.oo * rate / sum(shares)  # Undefined where the rewards cancel.


def strategies(actions, states):
    return [dict(zip(states, picks, strict=True)) for picks in product(*map(actions.get, states))]


def played(actions, rewards, payoffs, strategy):
    moves = {state: dict(actions[state][action]) for state, action in strategy.items()}
    return totals(moves, {state: rewards[state, a] for state, a in strategy.items()}, payoffs)


def after_many_steps(actions, rewards, payoffs, strategy, steps=300):
    """Return the expected totals from state 0 in the last few steps, by playing in floats."""
    values, totals = dict.fromkeys(strategy, 0.0) | {s: float(x) for s, x in payoffs.items()}, []
    rows = {s: [(t, float(c)) for t, c in actions[s][a].items()] for s, a in strategy.items()}
    for _ in range(steps):
        values |= {
            s: rewards[s, strategy[s]] + sum(c * values[t] for t, c in row)
            for s, row in rows.items()
        }
        totals.append(values[0])
    return totals[-12:]
