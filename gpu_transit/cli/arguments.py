"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gpu_transit.options import Method, Strategy

_READING, _SCORING, _MACHINE = "Reading the taxonomy", "Scoring", "Machine"

Taxonomy = Annotated[
    Path, Argument(help="Edges as hyponym, hypernym and an optional count: TSV, CSV or Parquet, compressed or not.")
]
Out = Annotated[
    Path,
    Option(
        "--out",
        "-o",
        help="Where to write. The ending (.tsv, .csv, .parquet, .jsonl, then .gz, .zst, ...) sets the format.",
        show_default="standard output",
    ),
]
Columns = Annotated[
    str | None,
    Option(
        help="The columns in order, as in hypernym,hyponym,count; skip marks one to ignore.",
        show_default="from the header, else from WordNet",
        rich_help_panel=_READING,
    ),
]
KeepCase = Annotated[bool, Option("--keep-case", help="Tell Apple from apple.", rich_help_panel=_READING)]
MethodName = Annotated[
    Method | None,
    Option("--method", help="default gives probabilities; paper is Liang et al. 2017.", rich_help_panel=_SCORING),
]
Labels = Annotated[
    list[Path] | None,
    Option(help="Learn from a sheet with yes, no or vague in its label column. Repeatable.", rich_help_panel=_SCORING),
]
Judge = Annotated[
    str | None,
    Option(help="Also ask this language model: a hub name or a folder.", metavar="LM", rich_help_panel=_SCORING),
]
MinIntermediates = Annotated[
    int | None,
    Option(help="The fewest chains a → b → c that make a → c a candidate.", show_default="3; 1 on a small graph"),
]
StopConcepts = Annotated[
    Path | None, Option(help="Terms too vague for an edge, one a line.", show_default="a general list")
]
NoStopConcepts = Annotated[bool, Option("--no-stop-concepts", help="Let any term end an edge.")]
ModelFile = Annotated[Path | None, Option("--model", help="Use a model from `train`.", rich_help_panel=_SCORING)]
TrainOn = Annotated[
    Path | None, Option(help="Train the paper's forest on this taxonomy instead.", rich_help_panel=_SCORING)
]
StrategyName = Annotated[
    Strategy | None,
    Option(
        "--strategy",
        help="For --method paper: weighted vote (the default), majority vote or pair classifier.",
        rich_help_panel=_SCORING,
    ),
]
Seed = Annotated[int, Option(help="Seeds training and sampling.", rich_help_panel=_SCORING)]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.", rich_help_panel=_MACHINE)]
Memory = Annotated[
    str | None,
    Option(
        help="The budget on the device, such as 12GB.", show_default="most of what is free", rich_help_panel=_MACHINE
    ),
]
TextField = Annotated[str, Option(help="The field or column that holds a record's text.")]
SkipBadRecords = Annotated[bool, Option("--skip-bad-records", help="Count broken records instead of stopping at one.")]
Workers = Annotated[
    int | None, Option(help="Processes that read the text.", show_default="all cores", rich_help_panel=_MACHINE)
]
