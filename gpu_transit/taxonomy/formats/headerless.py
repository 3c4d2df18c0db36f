"""What the published taxonomies share that are delimited text with no header, and are known by their layout."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import dropwhile

from gpu_transit.files.delimited import read_delimited
from gpu_transit.files.layout import Layout, is_title
from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import SheetParts


@dataclass(frozen=True)
class Headerless:
    width: int
    leading_names: tuple[str, ...]
    """The names of its first columns. The others are not read."""
    fits: Callable[[list[list[str]]], bool]
    """Whether some rows of that width are this format's."""

    def recognises(self, preview: Preview) -> bool:
        return self._layout(preview) is not None

    def read(self, preview: Preview) -> SheetParts:
        layout = self._layout(preview)
        assert layout, "the file was not recognised"
        return read_delimited(preview.file, layout, whole=False)  # most of it is dropped, so it is never held whole

    def _layout(self, preview: Preview) -> Layout | None:
        for layout in preview.layouts:
            if layout.width < self.width:
                continue
            below_titles = list(dropwhile(lambda row: is_title(row[1]), layout.rows(preview.lines)))
            rows = [[cell.strip() for cell in cells] for _, cells in below_titles if len(cells) == layout.width]
            if not rows or preview.is_header(rows[0], rows[1:]):
                continue
            is_wider = any(any(row[self.width :]) for row in rows)  # a spreadsheet may add empty columns
            if not is_wider and self.fits(rows):
                first_line, _ = below_titles[0]
                return replace(layout, skip=first_line - 1, leading_names=self.leading_names)
        return None
