"""The options that commands and functions share, each declared once. It imports nothing heavy, for `--help`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, TypedDict, TypeVar

from gpu_transit.errors import InputError

if TYPE_CHECKING:
    from gpu_transit.files.read import TableLike
    from gpu_transit.files.source import PathLike
    from gpu_transit.lexicon.stop import StopConcepts
    from gpu_transit.models.model import Model
    from gpu_transit.taxonomy.graph import Taxonomy

Choice = TypeVar("Choice", bound=StrEnum)
Group = TypeVar("Group")

ENCODER = "sentence-transformers/all-mpnet-base-v2"

_LARGEST = 2**31 - 1


class Method(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


class FinderName(StrEnum):
    DEFAULT = "default"
    FREQ = "freq"
    FILTERED = "filtered"
    SVM = "svm"
    HMM = "hmm"


class Strategy(StrEnum):
    """How the paper's method gets from a pair's triples to its score."""

    WEIGHTED = "weighted"
    MAJORITY = "majority"
    PAIR = "pair"


class Range(NamedTuple):
    low: float
    high: float = _LARGEST


@dataclass(frozen=True)
class Option:
    kind: Any
    """The type of its value on the command line."""
    help: str
    default: Any = None
    shown_default: str | bool = True
    metavar: str | None = None
    range: Range | None = None
    opposite: str | None = None
    """For a switch that is neither on nor off by default: the flag that turns it off."""
    is_input: bool = False
    """Whether it names files that are read, and that no output may replace."""


class LoadOptions(TypedDict, total=False):
    """The options of `load`, which every function that takes a taxonomy's path accepts too."""

    columns: Annotated[
        str | Sequence[str] | None,
        Option(
            str,
            "The columns in order, as in hypernym,hyponym,count or id,name,parent_id, with skip for one to ignore; "
            "or by the header's names, as in hyponym=Item,hypernym=Group.",
            shown_default="from the header, else from WordNet",
        ),
    ]
    header: Annotated[
        bool | None,
        Option(bool, "Whether a table's first row is a header.", shown_default="by its words", opposite="--no-header"),
    ]
    relation: Annotated[
        str | None,
        Option(str, "The relation that means is-a, where a column holds several.", shown_default="the usual names"),
    ]
    names: Annotated[
        "TableLike | None",
        Option(Path, "A table of ids and their names, for a taxonomy of ids.", metavar="FILE", is_input=True),
    ]
    curated: Annotated[
        bool | None,
        Option(
            bool,
            "Whether its edges are facts, or may be wrong.",
            shown_default="by its format and shape",
            opposite="--mined",
        ),
    ]
    terms: Sequence[str]
    """For a matrix: the term of each row and column."""
    keep_case: Annotated[bool, Option(bool, "Tell Apple from apple.", False)]
    device: Annotated[str, Option(str, "auto, cpu, cuda or cuda:N.", "auto")]
    memory: Annotated[
        str | int | None,
        Option(str, "The budget on the device, such as 12GB.", shown_default="most of what is free"),
    ]


class LearningOptions(TypedDict, total=False):
    labels: Annotated[
        "TableLike | Sequence[TableLike] | None",
        Option(
            list[Path],
            "Learn from a table with yes, broad, vague or no in its label column. Repeatable.",
            metavar="FILE",
            is_input=True,
        ),
    ]
    judge: Annotated[
        "PathLike | None",
        Option(str, "Also ask this language model: a hub name or a folder.", metavar="LM"),
    ]
    seed: Annotated[int, Option(int, "Seeds training and sampling.", 0, range=Range(0))]


class ModelOptions(LearningOptions, total=False):
    model: Annotated["Model | PathLike | None", Option(Path, "Use a model from `train`.", is_input=True)]


class ScoringOptions(ModelOptions, total=False):
    method: Annotated[str | None, Option(Method, "default gives probabilities; paper is Liang et al. 2017.")]
    train_on: Annotated[
        "Taxonomy | TableLike | None",
        Option(Path, "Train the paper's forest on this taxonomy instead.", is_input=True),
    ]
    strategy: Annotated[
        str | None,
        Option(Strategy, "For --method paper: weighted vote (the default), majority vote or pair classifier."),
    ]


class CandidateOptions(TypedDict, total=False):
    min_intermediates: Annotated[
        int | None,
        Option(
            int,
            "The fewest chains a → b → c that make a → c a candidate.",
            shown_default="1, as far as the graph's size affords; 3 for --method paper",
            range=Range(1),
        ),
    ]
    stop_concepts: Annotated[
        "StopConcepts",
        Option(Path, "Terms too vague for an edge, one a line.", shown_default="a general list", is_input=True),
    ]


class AcceptingOptions(CandidateOptions, total=False):
    threshold: Annotated[
        float | None,
        Option(float, "Add the candidates that score this much or more.", range=Range(-(10**9), 10**9)),
    ]
    precision: Annotated[
        float | None,
        Option(float, "Add as many as --labels supports at this precision, such as 0.9.", range=Range(0, 1)),
    ]
    broad: bool
    """False leaves out the edges that are true and tell next to nothing."""


class BatchOptions(TypedDict, total=False):
    workers: Annotated[
        int | None,
        Option(
            int,
            "Processes on this machine. With several GPUs, each gets its own.",
            shown_default="this process alone; all cores to read text",
            range=Range(1, 4096),
        ),
    ]
    scheduler: Annotated[str | None, Option(str, "Run on this Dask cluster.", metavar="ADDRESS")]
    scratch: Annotated[
        "PathLike | None",
        Option(str, "A shared folder or fsspec URL for checkpoints.", shown_default="beside the output"),
    ]
    checkpoint_after: Annotated[
        float | None,
        Option(float, "Start to write checkpoints this late.", shown_default="3", metavar="SECONDS", range=Range(0)),
    ]
    shard: Annotated[str | None, Option(str, "Do one part of the work, and write it for `merge`.", metavar="I/N")]
    summary: Annotated[
        "PathLike | None",
        Option(Path, "Write counts, stage times, peak memory and versions to this JSON file."),
    ]


class PlacingOptions(TypedDict, total=False):
    definitions: Annotated[
        "TableLike | None",
        Option(Path, "A table of term, definition for the taxonomy's concepts.", metavar="FILE", is_input=True),
    ]
    encoder: Annotated[
        "PathLike | None",
        Option(str, "A sentence encoder: a hub name or a folder.", shown_default=ENCODER, metavar="MODEL"),
    ]
    wordnet: bool
    model: "PathLike | None"
    """From `place --save-model`."""
    seed: int


class PlaceOptions(LoadOptions, PlacingOptions):
    """The options of `place` and `audit`."""


class CheckOptions(LoadOptions, CandidateOptions):
    """The options of `check`."""


class Options(LoadOptions, ScoringOptions):
    """How to load a taxonomy, and how to score its pairs."""


class FinderOptions(LoadOptions, ModelOptions):
    """The shared options of `Finder`."""


class BrowseOptions(LoadOptions, ModelOptions):
    """The shared options of `browse`."""


class SampleOptions(Options, CandidateOptions):
    """The options of `sample`."""


class ExplainOptions(Options, AcceptingOptions):
    """The options of `explain`."""


class CleanOptions(Options, total=False):
    """The options of `clean`. Its own two are as in `AcceptingOptions`."""

    stop_concepts: "StopConcepts"
    broad: bool


class ScoreOptions(Options, BatchOptions):
    """The options of `score`."""


class CompleteOptions(Options, AcceptingOptions, BatchOptions):
    """The options of `complete`."""


OPTIONS: dict[str, Option] = {
    name: hint.__metadata__[0]
    for group in (CompleteOptions, PlacingOptions)
    for name, hint in group.__annotations__.items()
    if hasattr(hint, "__metadata__")
}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def only(group: type[Group], options: Mapping[str, Any]) -> Group:
    """Those of the options that belong to a group."""
    return group(**{name: value for name, value in options.items() if name in group.__annotations__})


def check_options(group: type, options: Mapping[str, Any]) -> None:
    """Refuse an option that is not of the group, or whose value is out of range."""
    for name, value in options.items():
        if name not in group.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
        option = OPTIONS.get(name)
        if option and option.range:
            check_range(flag(name), value, *option.range, whole=option.kind is int)


def inputs_among(options: Mapping[str, Any]) -> list[object]:
    return [value for name, value in options.items() if name in OPTIONS and OPTIONS[name].is_input]


def choose(kind: type[Choice], value: str) -> Choice:
    value = str(value).strip().lower()
    if value not in list(kind):
        noun = kind.__name__.lower().removesuffix("name")
        raise InputError(f"{value!r} is not a {noun}. Choose from {', '.join(kind)}.")
    return kind(value)


def check_range(option: str, value: float | None, low: float, high: float = _LARGEST, whole: bool = True) -> None:
    is_number = isinstance(value, Integral if whole else Real)
    if value is not None and not (is_number and low <= value <= high):
        noun = "whole number" if whole else "number"
        raise InputError(f"{option} {value!r} is out of range. Give a {noun} from {low:,} to {high:,}.")
