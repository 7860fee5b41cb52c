"""Two cyclic games of the kinds in PRISM's benchmark suite, each as a Game and in PRISM's language.

Consensus has many ties, in many small cyclic parts. Zeroconf is one large cyclic part.
"""

from fractions import Fraction
from typing import Any

from benchmarks.peers import storm
from exactprob import Game

# Consensus. Each player flips a coin, pushes a shared counter that way, and looks at it: past a
# barrier she settles on its side, and otherwise flips again. An opponent picks who moves.
_FLIP, _PUSH_DOWN, _PUSH_UP, _SAW_TAILS, _SAW_HEADS, _TAILS, _HEADS, _FLIP_AGAIN = range(8)
_HALF = Fraction(1, 2)


def consensus(players: int = 4, margin: int = 2) -> Game:
    """The least chance that all settle on heads."""
    barrier = players * margin

    def choices(state: tuple[int, ...]) -> Any:
        counter, moves = state[0], {}
        for player in range(1, players + 1):
            phase = state[player]
            if phase in (_TAILS, _HEADS):
                continue
            before, after = state[1:player], state[player + 1 :]
            if phase in (_FLIP, _FLIP_AGAIN):
                moves[player] = {
                    (counter, *before, _PUSH_DOWN, *after): _HALF,
                    (counter, *before, _PUSH_UP, *after): _HALF,
                }
            elif phase == _PUSH_DOWN:
                moves[player] = {(counter - 1, *before, _SAW_TAILS, *after): 1}
            elif phase == _PUSH_UP:
                moves[player] = {(counter + 1, *before, _SAW_HEADS, *after): 1}
            else:
                again = _FLIP if phase == _SAW_TAILS else _FLIP_AGAIN
                phase = _TAILS if counter <= -barrier else _HEADS if counter >= barrier else again
                moves[player] = {(counter, *before, phase, *after): 1}
        return moves or None

    heads = (_HEADS,) * players
    return Game((0, *[_FLIP] * players), choices, lambda end: end[1:] == heads, minimize=True)


def storm_consensus(players: int = 4, margin: int = 2) -> Fraction:
    barrier, names = players * margin, [f"p{player}" for player in range(players)]
    lines = [f"c : [{-barrier - players}..{barrier + players}] init 0;"]
    lines += [f"{p} : [0..7] init {_FLIP};" for p in names]
    for p in names:
        settled = f"c <= {-barrier} ? {_TAILS} : (c >= {barrier} ? {_HEADS} : "
        lines += [
            f"[] {p} = {_FLIP} | {p} = {_FLIP_AGAIN} -> "
            f"1/2 : ({p}'={_PUSH_DOWN}) + 1/2 : ({p}'={_PUSH_UP});",
            f"[] {p} = {_PUSH_DOWN} -> (c'=c-1) & ({p}'={_SAW_TAILS});",
            f"[] {p} = {_PUSH_UP} -> (c'=c+1) & ({p}'={_SAW_HEADS});",
            f"[] {p} = {_SAW_TAILS} -> ({p}'={settled}{_FLIP}));",
            f"[] {p} = {_SAW_HEADS} -> ({p}'={settled}{_FLIP_AGAIN}));",
        ]
    heads = " & ".join(f"{p} = {_HEADS}" for p in names)
    return Fraction(str(storm("\n".join(lines), f"Pmin=? [F {heads}]", kind="mdp")))


# Zeroconf. A host picks an address, which may be taken, and asks about it a few times. An answer
# makes it pick again, and with none it keeps the address. Questions and answers wait for one wire,
# those about old addresses too, and may be lost. An opponent picks their order and their delays.
_PROBES, _PAUSE, _TRIES, _BACKLOG = 3, 2, 10, 10
_TAKEN, _LOST = Fraction(1000, 65024), Fraction(1, 10)
_FREE, _KEPT = 1 - _TAKEN, 1 - _LOST
_PICKING, _UNUSED, _IN_USE = range(3)
_IDLE, _OLD_QUESTION, _QUESTION, _OLD_ANSWER, _ANSWER = range(5)  # What is on the wire.


def zeroconf() -> Game:
    """The greatest chance that the host keeps an address that is taken."""

    def choices(state: tuple[int, ...]) -> Any:
        address, tries, sent, clock, old_q, q, old_a, a, wire, age = state
        if sent > _PROBES:
            return None
        host, queues, moves = state[:4], state[4:8], {}
        if address == _PICKING:
            stale = min(old_q + q, _BACKLOG), 0, min(old_a + a, _BACKLOG), 0, _IDLE, 0
            rest = (tries + 1) % _TRIES, 0, _PAUSE, *stale
            return {"pick": {(_UNUSED, *rest): _FREE, (_IN_USE, *rest): _TAKEN}}
        if clock == _PAUSE:
            moves["ask"] = {(address, tries, sent + 1, 0, old_q, q + 1, *state[6:]): 1}
        elif age == 0 and (wire or not any(queues)):
            moves["tick"] = {(address, tries, sent, clock + 1, *queues, wire, int(wire > 0)): 1}
        if wire == _IDLE:
            for kind, count in enumerate(queues, 1):
                if count and not (kind == _QUESTION and old_q):
                    rest = *host, *queues[: kind - 1], count - 1, *queues[kind:]
                    moves[kind] = {(*rest, kind, 0): _KEPT, (*rest, _IDLE, 0): _LOST}
        elif wire == _ANSWER:
            moves["hear"] = {(_PICKING, tries, 0, 0, *queues, _IDLE, 0): 1}
        else:
            old_a = min(old_a + (wire == _OLD_QUESTION), _BACKLOG)
            a += wire == _QUESTION and address == _IN_USE
            moves["arrive"] = {(*host, old_q, q, old_a, a, _IDLE, 0): 1}
        return moves

    return Game((_PICKING, *[0] * 9), choices, lambda end: end[0] == _IN_USE)


def storm_zeroconf() -> Fraction:
    bounds = {"address": 2, "tries": _TRIES, "sent": _PROBES + 1, "clock": _PAUSE}
    bounds |= {"oq": _BACKLOG, "q": _PROBES + 1, "oa": _BACKLOG, "a": _PROBES, "wire": 4, "age": 1}
    lines = [f"{name} : [0..{most}] init 0;" for name, most in bounds.items()]
    picked = (
        f"(tries'=mod(tries+1,{_TRIES})) & (clock'={_PAUSE}) & (oq'=min(oq+q,{_BACKLOG})) & (q'=0) "
        f"& (oa'=min(oa+a,{_BACKLOG})) & (a'=0)"
    )
    on, freed = f"[] address > 0 & sent <= {_PROBES} &", "(wire'=0) & (age'=0)"
    lines += [
        f"[] address = 0 -> {_FREE} : (address'={_UNUSED}) & {picked} "
        f"+ {_TAKEN} : (address'={_IN_USE}) & {picked};",
        f"{on} clock = {_PAUSE} -> (sent'=sent+1) & (clock'=0) & (q'=q+1);",
        f"{on} clock < {_PAUSE} & age = 0 & (wire > 0 | oq + q + oa + a = 0) -> "
        "(clock'=clock+1) & (age'=min(wire,1));",
        f"{on} wire = {_ANSWER} -> (address'=0) & (sent'=0) & (clock'=0) & {freed};",
        f"{on} wire = {_OLD_QUESTION} -> (oa'=min(oa+1,{_BACKLOG})) & {freed};",
        f"{on} wire = {_QUESTION} -> (a'=a+address-1) & {freed};",
        f"{on} wire = {_OLD_ANSWER} -> {freed};",
    ]
    for kind, name in enumerate(("oq", "q", "oa", "a"), 1):
        ready, fewer = f"{name} > 0" + " & oq = 0" * (kind == _QUESTION), f"({name}'={name}-1)"
        lines.append(
            f"{on} wire = 0 & {ready} -> {_KEPT} : {fewer} & (wire'={kind}) + {_LOST} : {fewer};"
        )
    query = f"Pmax=? [F sent > {_PROBES} & address = {_IN_USE}]"
    return Fraction(str(storm("\n".join(lines), query, kind="mdp")))
