"""Any text as LaTeX that shows that text, in pdflatex and in MathJax alike."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from sympy.printing.latex import tex_greek_dictionary

# MathJax does not read commands inside \text, so these are written outside it.
_AS_MATH = {
    **{sign: "\\" + sign for sign in "%&#_${}"},
    **{sign: f"{{{sign}}}" for sign in "<>|-"},
    "\\": r"{\backslash}",
    "~": r"{\sim}",
    "^": r"{\hat{\ }}",
    "`": r"{\grave{\ }}",
    '"': "{''}",
    "♠": r"{\spadesuit}",
    "♥": r"{\heartsuit}",
    "♦": r"{\diamondsuit}",
    "♣": r"{\clubsuit}",
    "≤": r"{\le}",
    "≥": r"{\ge}",
    "→": r"{\to}",
}
# The letters of Latin-1 that pdflatex sets in any font encoding.
_ACCENTED = frozenset("ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ")
GREEK = frozenset(
    {"alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa"}
    | {"lambda", "mu", "nu", "xi", "pi", "rho", "sigma", "tau", "upsilon", "phi", "chi", "psi"}
    | {"omega", *(name for name, tex in tex_greek_dictionary.items() if tex == "\\" + name)}
)


def _stays_text(character: str) -> bool:
    return (" " <= character <= "~" and character not in _AS_MATH) or character in _ACCENTED


def _as_math(character: str) -> str:
    if character in _AS_MATH:
        return _AS_MATH[character]
    words = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if words[:1] == ["GREEK"] and len(words) == 4:
        name = words[3].lower() if words[1] == "SMALL" else words[3].title()
        if name in GREEK:
            return f"{{\\{name}}}"
    return rf"\text{{[U+{ord(character):04X}]}}"


def text_in_math(text: str) -> str:
    """Return math-mode LaTeX. A character that pdflatex cannot set shows as its code point."""
    runs = _runs(text)
    return "".join(
        rf"\text{{{run}}}" if plain else "".join(map(_as_math, run)) for plain, run in runs
    )


def _runs(text: str) -> Iterator[tuple[bool, str]]:
    """Yield the stretches that stay text and those that do not. A hyphen does, a minus does not."""
    text = unicodedata.normalize("NFC", text)
    hyphens = {match.start() for match in re.finditer(r"(?<=[A-Za-z])-(?=[A-Za-z])", text)}
    for plain, places in groupby(range(len(text)), lambda i: i in hyphens or _stays_text(text[i])):
        yield plain, "".join(text[i] for i in places)


def prose(text: str) -> str:
    """Return text-mode LaTeX."""
    return "".join(
        run if plain else f"${''.join(map(_as_math, run))}$" for plain, run in _runs(text)
    )
