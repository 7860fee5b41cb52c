"""Backward induction: a state in no cycle is worth the best of its actions."""

from collections.abc import Callable, Collection, Sequence
from operator import mul
from typing import Any

from exactprob.markov.model import Model
from exactprob.markov.scc import sweep
from exactprob.progress import Deadline


def backward_induction(
    model: Model,
    values: list[Any],
    highest_and_lowest: tuple[Callable[[list[Any]], Any], Callable[[list[Any]], Any]],
    iterate: Callable[[Sequence[int]], list[Any]],
    infinite: Collection[int] = (),
) -> None:
    """Fill in the values. ``iterate`` gives those of an SCC, or of a state next to an infinity."""
    successors, signs, (highest, lowest) = model.successors, model.signs, highest_and_lowest
    totals_of = action_totals(model, values)

    def solve_state(state: int) -> Any:
        if state in successors[state] or (
            infinite and any(j in infinite for j in successors[state])
        ):
            return iterate([state])[0]
        return (highest if signs[state] > 0 else lowest)(totals_of(state))

    def solve_scc(members: Sequence[int], _: object, deadline: Deadline) -> list[Any]:
        found = iterate(members)
        deadline.advance(len(members))
        return found

    sweep("finding best play", successors, model.sccs, values, solve_state, solve_scc)


def action_totals(model: Model, values: Sequence[Any]) -> Callable[[int], list[Any]]:
    """Return the function from a state to what each of its actions is worth, with a wait as 0."""
    first, targets, chances, rewards = (
        model.first_action,
        model.targets,
        model.chances,
        model.rewards,
    )
    value_of = values.__getitem__

    def totals_of(state: int) -> list[Any]:
        totals = []
        for action in range(first[state], first[state + 1]):
            following = targets[action]
            if len(following) == 1:  # Its chance is 1.
                totals.append(rewards[action] + values[following[0]])
            else:
                totals.append(
                    sum(map(mul, chances[action], map(value_of, following)), rewards[action])
                )
        return totals

    return totals_of
