"""How every kind of report shows its verdict in Jupyter."""

import re

from exactprob.rendering.lines import Decimal
from exactprob.rendering.tables import html_text
from exactprob.rendering.words import Inline, Words

# White on each of these can be read in a light or a dark theme. The marks serve without colour.
_BADGES = {
    "PASSED": ("#1a7f37", "\N{CHECK MARK}"),
    "FAILED": ("#c62828", "\N{BALLOT X}"),
    "INCOMPLETE": ("#9a6700", "!"),
}


def verdict_html(verdict: str, body: str = "") -> str:
    """Return a coloured verdict above the HTML ``body``, in a frame that fits any width.

    ``verdict`` is plain text that starts with "PASSED:", "FAILED:" or "INCOMPLETE:".
    """
    word, _, rest = verdict.partition(":")
    colour, mark = _BADGES[word]
    badge = f"background: {colour}; color: white; padding: 0.1em 0.5em; border-radius: 0.25em"
    frame = f"border-left: 4px solid {colour}; padding-left: 0.7em; overflow-wrap: anywhere"
    return (
        f'<div style="{frame}"><p><strong><span style="{badge}">{mark} {word}</span>'
        f"{html_text(rest)}</strong></p>{body}</div>"
    )


POWER_OF_TEN = re.compile(r"(?<![\w.])([0-9.]+e[-+]?[0-9]+)\b")


def with_powers(line: str) -> Words:
    """Return a line in which numbers such as 1e-09 are typeset."""
    pieces = enumerate(POWER_OF_TEN.split(line))
    return Words(*(Inline(x, Decimal(x).tex()) if i % 2 else x for i, x in pieces))
