"""The rows of a table, from a file as people, spreadsheets and programs save it."""

import math
import re
from typing import BinaryIO

from charset_normalizer import from_bytes

from exactprob.errors import ParameterError
from exactprob.verification.files.delimited import read_delimited
from exactprob.verification.files.json_tables import read_json
from exactprob.verification.files.rows import Headings, TableFile
from exactprob.verification.files.workbooks import read_workbook

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_ZIP, _OLD_WORKBOOK, _GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b"

# Byte-order marks, padding between characters, the end mark of DOS and Markdown's code fences.
_NOT_CONTENT = re.compile(r"\ufeff|\0(?!\0)|\x1a+\0?\Z|^```\w*(?=\r?$)", re.MULTILINE)
_ABOVE_JSON = re.compile(r'\s*(?:(?://|#).*\n\s*)*(?=\[\s*[{\]]|\{\s*")')


def read_table(file: BinaryIO, headings: Headings, sheet: str | None = None) -> TableFile:
    """Read CSV with any usual delimiter, Markdown, JSON, JSON Lines or a sheet of a workbook."""
    data = file.read()
    if data.startswith(_ZIP):
        return read_workbook(data, headings, sheet)
    if data.startswith((_OLD_WORKBOOK, _GZIP)):
        raise ParameterError(
            "it is an archive, or an old or locked workbook; save the table as .xlsx or CSV"
        )
    if sheet is not None:
        raise ParameterError("it is no workbook, so it has no sheets; leave out --sheet")
    text = _NOT_CONTENT.sub("", _decoded(data))
    del data  # The file may be large.
    if above := _ABOVE_JSON.match(text):
        return read_json(text, above.end(), headings)
    return read_delimited(text, headings)


def _decoded(data: bytes) -> str:
    # Figures are no prose, so an encoding is not to be judged by how well a sample reads.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, steps=1, chunk_size=1, threshold=math.inf)
    return str(matches.best())
