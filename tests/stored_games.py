"""Functions that the pickles in released/ refer to by name, so they must stay as they are."""


def ruin(coins):
    return {coins + 1: "p", coins - 1: "1 - p"} if 0 < coins < 4 else None


def split_by_score(a, b):
    return (10 - b) / (20 - a - b)
