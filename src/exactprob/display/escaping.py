"""Any text as LaTeX that shows that text, in pdflatex, MathJax and KaTeX alike."""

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
    "≠": r"{\ne}",
    "≈": r"{\approx}",
    "±": r"{\pm}",
    "·": r"{\cdot}",
    "…": r"{\ldots}",
    "∞": r"{\infty}",
    "°": r"{}^{\circ}",
    "²": "{}^{2}",
    "³": "{}^{3}",
    "½": r"{\tfrac{1}{2}}",
    "\N{MULTIPLICATION SIGN}": r"{\times}",
    "\N{MINUS SIGN}": "{-}",
    **dict.fromkeys("\t\n\r\N{NO-BREAK SPACE}", r"\ "),
}
# In text mode these have a form that takes on the font round it, as in a bold heading.
_AS_TEXT = {**{sign: "\\" + sign for sign in "%&#_$"}, '"': r'\texttt{"}'}
# The letters and marks beyond ASCII that pdflatex sets in any font encoding.
_ACCENTED = frozenset(
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿ"
    "ĀāĂăĆćČčĎĒēĖėĚěĞğĪīŁłŃńŇňŌōŐőŒœŘřŚśŞşŠšŤŪūŮůŰűŹźŻżŽž§£¿¡"
    "\N{EN DASH}\N{EM DASH}\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}“”"
)
_HYPHEN = re.compile(r"(?<=[^\W_])-(?=[^\W\d_])|(?<=\d)-(?=\d)")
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
    hyphens = {match.start() for match in _HYPHEN.finditer(text)}
    for plain, places in groupby(range(len(text)), lambda i: i in hyphens or _stays_text(text[i])):
        yield plain, "".join(text[i] for i in places)


def prose(text: str) -> str:
    """Return text-mode LaTeX."""
    return "".join(run if plain else "".join(map(_as_text, run)) for plain, run in _runs(text))


def _as_text(character: str) -> str:
    return _AS_TEXT.get(character) or f"${_as_math(character)}$"
