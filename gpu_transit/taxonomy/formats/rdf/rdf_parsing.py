"""From a file in any RDF syntax to its statements."""

import re
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from gpu_transit.errors import InputError
from gpu_transit.files.preview import Preview
from gpu_transit.files.source import Source
from gpu_transit.files.write import unpacked_name

# Oxigraph knows a syntax by its usual ending.
XML = "rdf"
JSON_LD = "jsonld"
TURTLE = "ttl"
TRIG = "trig"
N_TRIPLES = "nt"
N_QUADS = "nq"
SYNTAXES = {
    ".ttl": TURTLE,
    ".nt": N_TRIPLES,
    ".rdf": XML,
    ".jsonld": JSON_LD,
    ".trig": TRIG,
    ".nq": N_QUADS,
    ".n3": TURTLE,
    ".rdfs": XML,
    ".owl": XML,
}

_IRI = rb"<[^\t\n<>]*>"
_DIRECTIVE = rb"(?i:@?prefix\s+[\w.-]*:\s*|@?base\s+)" + _IRI
_STATEMENT = rb"(%b|_:\S+)\s+(%b|a)\s[^\n]*[.;,][ \t\r]*(\n|\Z)" % (_IRI, _IRI)
_QUAD = rb'(?m)^(%b|_:\S+)\s+%b\s+(%b|_:\S+|"[^\n]*"(@\S+|\^\^%b)?)\s+(%b|_:\S+)\s*\.\s*$' % ((_IRI,) * 5)
_OTHER_OWL = {
    "OWL/XML": rb"(?s)<.*?<(\w+:)?Ontology\s|<(\w+:)?Ontology\s",
    "OWL's functional syntax": rb"(Prefix|Ontology)\s*\(",
    "OWL's Manchester syntax": rb"(Prefix:\s*\S*:\s*<|Ontology:\s*(<|\n))",
}
_HELD_PER_BYTE = 4


def syntax_of(preview: Preview) -> str | None:
    """Raises for the syntaxes of OWL that are not RDF."""
    head = preview.head.replace(b"\0", b"")  # XML may be UTF-16
    start = re.sub(rb"\A(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(\s*#[^\n]*)*\s*", b"", head)
    if start.startswith(b"<") and re.search(rb"<(\w+:)?RDF\s+(xmlns|xml:)", start):
        return XML
    if preview.is_binary:
        return None
    if re.match(_DIRECTIVE, start):
        return TRIG  # of which Turtle and N-Triples are parts
    if re.match(_STATEMENT, start):
        is_quads = unpacked_name(preview.file.name).suffix == ".nq" or re.search(_QUAD, start)
        return N_QUADS if is_quads else TRIG
    first = preview.json[0] if isinstance(preview.json, list) else preview.json
    if isinstance(first, dict) and {"@context", "@graph", "@id"} & first.keys():
        return JSON_LD
    for name, pattern in _OTHER_OWL.items():
        if re.match(pattern, start):
            raise InputError(f"{preview.file.name} is in {name}, which is not read. Save it as RDF/XML or Turtle.")
    return None


def quads(file: Source, syntax: str, address: str, prefixes: dict[str, str] | None = None) -> Iterator[Any]:
    """A flaw that does not hide what is meant, such as a bad language tag, is let pass. `prefixes` gains the file's."""
    import pyoxigraph as ox

    content = xml_as_utf8(file) if syntax == XML else file.decoded(_HELD_PER_BYTE).encode()
    try:
        parser = ox.parse(content, ox.RdfFormat.from_extension(syntax), base_iri=address, lenient=True)
        yield from parser
    except SyntaxError as error:
        remedy = "Mend it, or export it again."
        if syntax == JSON_LD and re.search("(?i)remote|LoadDocument", error.msg):
            raise InputError(
                f"{file.name} has its @context elsewhere, and nothing is fetched. Put it in the file."
            ) from None
        raise file.error_at(error.lineno, f"this is not valid RDF ({error.msg}). {remedy}") from None
    if prefixes is not None:
        prefixes |= parser.prefixes


def xml_as_utf8(file: Source) -> bytes:
    """Oxigraph reads no other encoding. Expat also limits how far entities may expand, and Oxigraph does not."""
    content = file.content(_HELD_PER_BYTE)
    declared: list[str | None] = [None]
    parser = expat.ParserCreate()
    parser.XmlDeclHandler = lambda version, encoding, standalone: declared.append(encoding)
    try:
        parser.Parse(content, True)
        text = content.decode(declared[-1] or "utf-8")
    except (expat.ExpatError, ValueError, LookupError) as error:
        line = getattr(error, "lineno", None)
        raise file.error_at(line, f"this is not valid RDF ({error}). Mend it, or export it again.") from None
    return re.sub(
        r"""^(<\?xml[^>]*encoding\s*=\s*["'])[^"']*""", r"\1UTF-8", text.removeprefix("\ufeff"), count=1
    ).encode()
