"""The commands. Each hands its options, which have the same names, to one public function."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gpu_transit
from gpu_transit.cli import arguments as arg
from gpu_transit.cli.configured import Configurable
from gpu_transit.cli.startup import import_nltk_alone
from gpu_transit.errors import InputError
from gpu_transit.options import FinderName

STDOUT = Path("-")

app = typer.Typer(
    help="Add the missing is-a edges to a taxonomy mined from text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"gpu-transit {gpu_transit.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    pass


@app.command(cls=Configurable)
def complete(
    taxonomy: arg.Taxonomy,
    out: arg.Out = STDOUT,
    top: Annotated[int | None, Option(help="Write the N best candidates, accepted or not.", metavar="N")] = None,
    threshold: Annotated[float | None, Option(help="Add the candidates that score this much or more.")] = None,
    precision: Annotated[
        float | None, Option(help="Add as many as --labels supports at this precision, such as 0.9.")
    ] = None,
    min_intermediates: arg.MinIntermediates = None,
    stop_concepts: arg.StopConcepts = None,
    no_stop_concepts: arg.NoStopConcepts = False,
    method: arg.MethodName = None,
    model: arg.ModelFile = None,
    labels: arg.Labels = None,
    judge: arg.Judge = None,
    train_on: arg.TrainOn = None,
    strategy: arg.StrategyName = None,
    seed: arg.Seed = 0,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Write the edges that a taxonomy is missing, best first."""
    gpu_transit.complete(**_with_stop_concepts(**locals()))


@app.command(cls=Configurable)
def sample(
    taxonomy: arg.Taxonomy,
    out: arg.Out = STDOUT,
    n: Annotated[int, Option("-n", help="How many rows to draw.")] = 300,
    min_intermediates: arg.MinIntermediates = None,
    stop_concepts: arg.StopConcepts = None,
    no_stop_concepts: arg.NoStopConcepts = False,
    model: arg.ModelFile = None,
    labels: arg.Labels = None,
    judge: arg.Judge = None,
    seed: arg.Seed = 0,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Write a sheet of candidates to label yes, no or vague, for --labels."""
    gpu_transit.sample(**_with_stop_concepts(**locals()))


def _with_stop_concepts(stop_concepts: Path | None, no_stop_concepts: bool, **options: Any) -> dict[str, Any]:
    if stop_concepts and no_stop_concepts:
        raise InputError("--stop-concepts and --no-stop-concepts contradict each other. Pass one of them.")
    return options | {"stop_concepts": stop_concepts or not no_stop_concepts}


@app.command(cls=Configurable)
def train(
    taxonomy: arg.Taxonomy,
    out: Annotated[Path, Option("--out", "-o", help="Where to write the model.")],
    method: arg.MethodName = None,
    labels: arg.Labels = None,
    judge: arg.Judge = None,
    seed: arg.Seed = 0,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Train a model that serves any taxonomy, on any device."""
    gpu_transit.train(**locals())


@app.command(cls=Configurable)
def features(
    taxonomy: arg.Taxonomy,
    triples: Annotated[Path, Argument(help="A table with the columns a, b, c.")],
    out: arg.Out = STDOUT,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Write the paper's 20 features for triples a → b → c."""
    gpu_transit.features(**locals())


@app.command(cls=Configurable)
def score(
    taxonomy: arg.Taxonomy,
    rows: Annotated[Path, Argument(help="A table with the columns hyponym, hypernym or a, b, c.", metavar="FILE")],
    out: arg.Out = STDOUT,
    method: arg.MethodName = None,
    model: arg.ModelFile = None,
    labels: arg.Labels = None,
    judge: arg.Judge = None,
    train_on: arg.TrainOn = None,
    strategy: arg.StrategyName = None,
    seed: arg.Seed = 0,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Add a score to every row of a file of pairs or triples."""
    gpu_transit.score(**locals())


@app.command(cls=Configurable)
def extract(
    text: Annotated[
        list[Path], Argument(help="Files, folders or -: plain text, JSON Lines, Parquet or WikiExtractor's output.")
    ],
    out: arg.Out = STDOUT,
    matches: Annotated[Path | None, Option(help="Also write every match, with its offsets and sentence.")] = None,
    patterns: Annotated[Path | None, Option(help="A YAML file of further patterns.")] = None,
    text_field: arg.TextField = "text",
    skip_bad_records: arg.SkipBadRecords = False,
    keep_case: arg.KeepCase = False,
    workers: arg.Workers = None,
    device: arg.Device = "auto",
) -> None:
    """Build a counted taxonomy from English text, with Hearst patterns."""
    import_nltk_alone()
    gpu_transit.extract(**locals())


@app.command(cls=Configurable)
def hypernyms(
    source: Annotated[Path, Argument(help="A taxonomy, or the output of `extract`.")],
    term: Annotated[list[str] | None, Argument(help="Noun phrases to ask about.")] = None,
    out: arg.Out = STDOUT,
    terms: Annotated[Path | None, Option(help="A file with one more term a line.")] = None,
    k: Annotated[int, Option("-k", help="The most answers for a term.")] = 5,
    finder: Annotated[FinderName, Option(help="One of Ritter et al.'s, or all combined.")] = FinderName.DEFAULT,
    corpus: Annotated[list[Path] | None, Option(help="Text to train the HMM on. Repeatable.")] = None,
    vocabulary: Annotated[Path | None, Option(help="Answer only with these terms, one a line.")] = None,
    no_wordnet: Annotated[bool, Option("--no-wordnet", help="Ignore the asked term's own WordNet entry.")] = False,
    labels: arg.Labels = None,
    model: Annotated[Path | None, Option(help="An SVM from --save-model, or a default model from `train`.")] = None,
    save_model: Annotated[Path | None, Option(help="Where to save the SVM.")] = None,
    text_field: arg.TextField = "text",
    workers: arg.Workers = None,
    seed: arg.Seed = 0,
    columns: arg.Columns = None,
    keep_case: arg.KeepCase = False,
    device: arg.Device = "auto",
    memory: arg.Memory = None,
) -> None:
    """Answer "what is X?" with ranked hypernyms, each with a probability and its source."""
    options = dict(locals())
    options |= {"terms": options.pop("term") or [], "terms_file": terms, "wordnet": not options.pop("no_wordnet")}
    gpu_transit.hypernyms(**options)


@app.command()
def run(
    config: Annotated[Path, Argument(help="A YAML file, or a packaged config's name, such as liang2017 or quick.")],
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder to write to.", show_default="results/NAME")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", help="Change a setting. Repeatable.", metavar="KEY=VALUE")
    ] = None,
) -> None:
    """Run an experiment, and write results.json and report.html."""
    gpu_transit.run(config, out, overrides or ())


@app.command()
def doctor(device: arg.Device = "auto") -> None:
    """Run every back end on a small graph and compare it with the CPU. Exits 1 if one disagrees."""
    checks = gpu_transit.doctor(device)
    for check in checks:
        typer.echo(f"{check.status:<8}{check.name:<28}{check.detail}")
    if any(check.status == "FAILED" for check in checks):
        raise typer.Exit(1)
