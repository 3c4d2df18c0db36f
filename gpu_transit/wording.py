"""Text for people: counts with their nouns, tables, and terms that are safe to show."""

import io
import re
from collections.abc import Collection, Iterable, Sequence

UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]"
"""What a terminal may obey, and what XML cannot hold. Tabs and line feeds are harmless."""

_QUOTED = 60  # characters


def counted(number: int, noun: str) -> str:
    """As in "1 edge" and "2,000 edges". The first word is the one that takes the plural."""
    head, space, rest = noun.partition(" ")
    ending = "" if number == 1 else "s"
    return f"{number:,} {head}{ending}{space}{rest}"


def printable(text: str) -> str:
    r"""With such characters spelled out, as in \u001b. Inside a JSON string that means the same."""
    return re.sub(UNPRINTABLE, lambda match: f"\\u{ord(match[0]):04x}", text)


def line_start(line: str) -> str:
    """A sentence that quotes it, with whatever cannot be seen spelled out. Nothing for an empty line."""
    start = line[: _QUOTED + 1].rstrip("\r\n")
    spelled = "".join(map(_visible, start[:_QUOTED]))
    if len(start) > _QUOTED:
        spelled += "…"
    return f"The line starts: {spelled}" if start else ""


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    if "\udc80" <= character <= "\udcff":  # a byte that is not UTF-8
        return f"\\x{ord(character) & 0xFF:02x}"
    return "\\t" if character == "\t" else f"\\u{ord(character):04x}"


def in_columns(rows: Iterable[Sequence[str]], numeric: Collection[int] = (), indent: int = 0) -> str:
    """A plain table whose lines are never wrapped. The `numeric` columns are set to the right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for cells in rows:
        table.add_row(*(Text(printable(cell)) for cell in cells))
    for number in numeric:
        table.columns[number].justify = "right"
    text = io.StringIO()
    Console(file=text, width=1 << 20, color_system=None, force_jupyter=False).print(table, crop=False)
    return "\n".join(" " * indent + line.rstrip() for line in text.getvalue().splitlines())
