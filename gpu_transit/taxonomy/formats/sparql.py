"""The results of a SPARQL query as TSV, JSON or XML, through Oxigraph. As CSV they are a plain table."""

import re
from typing import Any

import pyarrow as pa

from gpu_transit.files.preview import Preview
from gpu_transit.files.sheet import SheetParts
from gpu_transit.taxonomy.formats.format import Format
from gpu_transit.taxonomy.formats.rdf.rdf_parsing import xml_as_utf8

_STARTS = {
    "tsv": rb"\?\w+(\t\?\w+)+\r?\n\t*[\"<]",
    "json": rb'\{\s*"head"\s*:\s*\{[^{}]*"vars"',
    "xml": rb"(<\?xml[^>]*>\s*)?<sparql\s",
}
_HELD_PER_BYTE = 10


def _syntax(preview: Preview) -> str | None:
    head = preview.head.lstrip(b"\xef\xbb\xbf \t\r\n")
    return next((syntax for syntax, start in _STARTS.items() if re.match(start, head)), None)


def _read(preview: Preview) -> SheetParts:
    import pyoxigraph as ox

    file = preview.file
    syntax = _syntax(preview) or ""
    content = xml_as_utf8(file) if syntax == "xml" else file.decoded(_HELD_PER_BYTE).encode()
    try:
        solutions: Any = ox.parse_query_results(content, ox.QueryResultsFormat.from_extension(syntax))
        names = [variable.value for variable in solutions.variables]
        rows = [[getattr(term, "value", "") for term in solution] for solution in solutions]
    except SyntaxError as error:
        # Oxigraph's reader must be freed on this thread, and a traceback would carry it to another.
        solutions = error.__traceback__ = None
        raise file.error_at(
            error.lineno, f"these are no valid SPARQL results ({error.msg}). Save them again."
        ) from None
    columns = [pa.array([row[column] for row in rows], pa.string()) for column in range(len(names))]
    return SheetParts.named(file.name, [pa.table(columns, names)])


FORMAT = Format("SPARQL results", lambda preview: bool(_syntax(preview)), _read, takes_columns=True, is_any_table=True)
