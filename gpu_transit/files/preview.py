"""The start of a file, by which its format is recognised."""

import io
from functools import cached_property
from typing import Any

from gpu_transit.files.json_documents import is_json_document, read_json
from gpu_transit.files.layout import HeaderTest, Layout, possible_layouts
from gpu_transit.files.source import MAX_LINE_BYTES, Source, line_too_long
from gpu_transit.files.workbook import as_tsv, is_workbook

_HEAD_BYTES = 1 << 18
_LEAST_LINES = 8  # however long they are
_MOST_LINES = 200
_GROWTH = 16


class Preview:
    def __init__(self, file: Source, is_header: HeaderTest) -> None:
        """`is_header` tells a text file's header from its data."""
        self.original = file
        self.left_out: dict[str, int] = {}
        if is_workbook(file):
            file, self.left_out = as_tsv(file, is_header)
        self.file = file
        """The original, or a workbook's sheet as text."""
        self.is_header = is_header
        self.head = file.head(_HEAD_BYTES)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self.head

    @cached_property
    def text(self) -> str:
        """The first lines, each of them whole."""
        head = self.head
        asked = _HEAD_BYTES
        while len(head) == asked <= MAX_LINE_BYTES and max(head.count(b"\n"), head.count(b"\r")) < _LEAST_LINES:
            asked = asked * _GROWTH + 1
            head = self.file.head(asked)
        if len(head) == asked:  # the last line is cut short
            head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1]
            if not head:
                raise line_too_long(self.file, 1)
        return head.decode("utf-8-sig", "replace")

    @cached_property
    def lines(self) -> list[str]:
        return io.StringIO(self.text, newline="").readlines()[:_MOST_LINES]

    @cached_property
    def json(self) -> Any:
        """The whole file's value, if it is one JSON document. Otherwise None."""
        return read_json(self.file) if not self.is_binary and is_json_document(self.head) else None

    @cached_property
    def layouts(self) -> list[Layout]:
        """The ways to read it as delimited text, the likeliest first."""
        return [] if self.is_binary else possible_layouts(self.lines)
