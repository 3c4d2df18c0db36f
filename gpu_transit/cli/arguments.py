"""The shared options as Typer's parameters, and the arguments that several commands have."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gpu_transit.options import OPTIONS, BatchOptions, LoadOptions, ScoringOptions, flag

_FORMATS = (
    "Where to write. The ending sets the format: .tsv, .csv, .xlsx, .parquet or .jsonl{}. Add .gz or .zst to compress."
)
_PANELS = {LoadOptions: "Loading", ScoringOptions: "Scoring", BatchOptions: "Long runs"}

Taxonomy = Annotated[
    Path, Argument(help="A table of edges, ids or levels, paths, JSON, OBO, RDF, a workbook, or a file from `prepare`.")
]
Out = Annotated[Path, Option("--out", "-o", help=_FORMATS.format(""), show_default="standard output")]
EdgesOut = Annotated[
    Path,
    Option(
        "--out", "-o", help=_FORMATS.format("; also .ttl, .owl, .obo, .json and more"), show_default="standard output"
    ),
]
Terms = Annotated[list[str] | None, Argument(help="Terms of the taxonomy, by name, synonym or id.")]
TermsFile = Annotated[Path | None, Option(help="A file of more terms, one a line.")]
LeastProbability = Annotated[
    float | None,
    Option(help="The least probability to list, and to go on from.", show_default="0.7; 0 for a clean taxonomy"),
]
TextField = Annotated[str, Option(help="The field or column that holds a record's text.")]
SkipBadRecords = Annotated[bool, Option("--skip-bad-records", help="Count broken records instead of stopping at one.")]
PlacingModel = Annotated[Path | None, Option(help="What `place --save-model` learned, in place of learning it.")]
NoWordNet = Annotated[bool, Option("--no-wordnet", help="Do not look the terms up in WordNet.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
_SWITCHES = {
    "stop_concepts": "Let any term end an edge.",
    "broad": "Leave out edges that are true and tell next to nothing, such as huxley → person.",
}
"""The options that a `--no-` flag turns off, with its help."""


def shared_parameters(*wanted: type | str) -> list[Parameter]:
    """For options that are given by name, or by their group."""
    names = [name for one in wanted for name in ([one] if isinstance(one, str) else one.__annotations__)]
    parameters = [_parameter(name) for name in names if name in OPTIONS]
    return parameters + [_switch(name) for name in names if name in _SWITCHES]


def _switch(name: str) -> Parameter:
    declared = Option(flag(f"no_{name}"), help=_SWITCHES[name])
    return Parameter(f"no_{name}", Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, declared])


def _parameter(name: str) -> Parameter:
    option = OPTIONS[name]
    declared = Option(
        "/".join(filter(None, [flag(name), option.opposite])),
        help=option.help,
        show_default=option.shown_default,
        metavar=option.metavar,
        case_sensitive=False,
        rich_help_panel=next((title for group, title in _PANELS.items() if name in group.__annotations__), None),
    )
    kind = option.kind | None if option.default is None else option.kind
    return Parameter(name, Parameter.KEYWORD_ONLY, default=option.default, annotation=Annotated[kind, declared])
