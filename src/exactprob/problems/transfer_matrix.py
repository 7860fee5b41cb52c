"""Rook numbers by a transfer matrix: row by row, with only the columns that later rows meet.

Which of the other columns are taken cannot matter to the rows to come, so placings that differ only
there are counted together. The work grows with the columns that are open at one time.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from flint import fmpz_poly

from exactprob.limits import BIT, ENTRY_BYTES, STEP, Cost
from exactprob.progress import Progress

_HOPELESS_BITS = 40


class Band:
    """A connected board, in the best order of rows that is found. Equal columns form a group."""

    def __init__(self, columns: Iterable[frozenset[int]], height: int) -> None:
        groups = Counter(columns)
        self._members, self._sizes = list(groups), list(groups.values())
        self._rows: list[list[int]] = [[] for _ in range(height)]
        for group, rows in enumerate(self._members):
            for row in rows:
                self._rows[row].append(group)
        orders = (self._weighed(order) for order in (range(height), self._narrow_order()))
        self._work, self._most_states, self._order = min(orders)

    def _narrow_order(self) -> Iterator[int]:
        """Yield each time the row that leaves the fewest groups open."""
        waiting = [len(rows) for rows in self._members]
        opened: set[int] = set()
        done: set[int] = set()

        def growth(row: int) -> tuple[int, int]:
            groups = self._rows[row]
            return sum((g not in opened) - (waiting[g] == 1) for g in groups), -sum(
                g in opened for g in groups
            )

        candidates = {min(range(len(self._rows)), key=growth)}
        while candidates:
            row = min(candidates, key=growth) if len(candidates) < 200 else min(candidates)
            yield row
            candidates.remove(row)
            done.add(row)
            for group in self._rows[row]:
                waiting[group] -= 1
                if group not in opened:
                    opened.add(group)
                    candidates |= self._members[group] - done

    def _weighed(self, order: Iterable[int]) -> tuple[float, float, list[int]]:
        """Return a bound on the steps and on the states that this order takes, and the order."""
        met, bits, states, work, most, rows = [0] * len(self._sizes), 0.0, 1.0, 0.0, 1.0, []
        for row in order:
            rows.append(row)
            work += states * (len(self._rows[row]) + 1)
            for group in self._rows[row]:
                bits -= math.log2(min(met[group], self._sizes[group]) + 1)
                met[group] += 1
                if met[group] < len(self._members[group]):
                    bits += math.log2(min(met[group], self._sizes[group]) + 1)
            if bits > _HOPELESS_BITS:
                return math.inf, math.inf, []
            states = min(2**bits, states * (len(self._rows[row]) + 1))
            most = max(most, states)
        return work, most, rows

    def cost(self, count: int) -> Cost:
        """Estimate the first ``count`` rook numbers."""
        choices = sum(self._sizes[g] for row in self._rows for g in row) / len(self._rows)
        bits = count * (1 + math.log2(1 + choices * len(self._rows) / count))
        return Cost(
            self._work * (8 * STEP + count * (0.12 * STEP + bits * BIT)),
            2 * self._most_states * (2 * ENTRY_BYTES + count * (16 + bits / 8)),
        )

    def rook_numbers(self, count: int) -> Sequence[int]:
        # A state packs how many columns of each open group are taken into one integer's fields.
        width = max(self._sizes).bit_length()
        field, waiting = (1 << width) - 1, [len(rows) for rows in self._members]
        shifts: dict[int, int] = {}
        free: list[int] = []
        states = {0: fmpz_poly([1])}
        with Progress("the rook numbers", "rows", len(self._order)) as progress:
            for row in self._order:
                for group in self._rows[row]:
                    if group not in shifts:
                        shifts[group] = free.pop() if free else len(shifts) * width
                places = [(shifts[group], self._sizes[group]) for group in self._rows[row]]
                kept = -1
                for group in self._rows[row]:
                    waiting[group] -= 1
                    if not waiting[group]:
                        free.append(shifts.pop(group))
                        kept ^= field << free[-1]
                following: dict[int, fmpz_poly] = {}
                for state, ways in states.items():
                    with_rook = ways.left_shift(1).truncate(count)
                    moves = [(state & kept, ways)]
                    for shift, size in places:
                        if left := size - (state >> shift & field):
                            moves.append(
                                (
                                    state + (1 << shift) & kept,
                                    with_rook * left if left > 1 else with_rook,
                                )
                            )
                    for key, more in moves:
                        following[key] = following[key] + more if key in following else more
                states = following
                progress.advance()
        return [int(number) for number in states[0].coeffs()]
