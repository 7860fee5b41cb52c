"""Functions that the pickles in released/ refer to by name, so they must stay as they are."""


def ruin(coins):
    return {coins + 1: "p", coins - 1: "1 - p"} if 0 < coins < 4 else None


def split_by_score(a, b):
    return (10 - b) / (20 - a - b)


def is_rich(coins):
    return coins == 4


def bets(state):
    if state == "ask":
        return {"safe": {1: 1}, "bold": {0: "1/2", 3: "1/2"}, "wait": {"ask": 1}}
    return None


def prize(end):
    return end


def fee(state, action):
    return -1 if action == "bold" else 0


def is_theirs(state):
    return state == "ask"


def geom_cdf(k, p):
    return 1 - (1 - p) ** max(k, 0)


def fair_die(sides):
    return dict.fromkeys(range(1, sides + 1), 1 / 6)


def exact_die(sides):
    from exactprob import Distribution

    return Distribution.uniform(range(1, sides + 1))
