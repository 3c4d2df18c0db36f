"""The tuples of the WebIsA database."""

import re

from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.formats.headerless import Headerless

_ID = 0
_FREQUENCY = 3
_PATTERNS = 12


def _is_tuple(row: list[str]) -> bool:
    names_patterns = re.fullmatch(r"(p\d+[a-z]?;)+", row[_PATTERNS]) is not None
    return names_patterns and (row[_ID] + row[_FREQUENCY]).isdecimal()


_TEXT = Headerless(
    width=15,
    leading_names=("id", "instance", "class", "frequency", "pidspread", "pldspread"),
    fits=lambda rows: any(map(_is_tuple, rows)),
)
FORMAT = Format("WebIsA", _TEXT.recognises, _TEXT.read, takes_columns=True, is_mined=True)
