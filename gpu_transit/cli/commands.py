"""The commands. Each hands its options, which have the same names, to one public function."""

import signal
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import gpu_transit
from gpu_transit.cli import arguments as arg
from gpu_transit.cli.configured import Configurable
from gpu_transit.errors import InputError
from gpu_transit.memory import parse_size
from gpu_transit.options import (
    AcceptingOptions,
    BatchOptions,
    CandidateOptions,
    FinderName,
    LearningOptions,
    LoadOptions,
    ModelOptions,
    ScoringOptions,
)
from gpu_transit.startup import give_memory_back, import_nltk_alone, without_pandas
from gpu_transit.wording import in_columns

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


def command(*shared: type | str) -> Callable[[Callable[..., None]], None]:
    """Register a command whose `**options` are these shared ones, by name or by their group."""

    def register(function: Callable[..., None]) -> None:
        def call(**given: Any) -> None:
            if given.get("no_stop_concepts") and given["stop_concepts"]:
                raise InputError("--stop-concepts and --no-stop-concepts contradict each other. Pass one of them.")
            if "stop_concepts" in given:
                given["stop_concepts"] = False if given.pop("no_stop_concepts") else given["stop_concepts"] or True
            if "no_broad" in given:
                given["broad"] = not given.pop("no_broad")
            if given.get("memory"):
                give_memory_back(parse_size(given["memory"]))
            try:
                with without_pandas(given):
                    function(**given)
            except BrokenPipeError:  # as in `| head`
                raise typer.Exit(128 + signal.SIGPIPE) from None

        own = [one for one in signature(function).parameters.values() if one.kind is not Parameter.VAR_KEYWORD]
        parameters = [*own, *arg.shared_parameters(*shared)]
        call.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {one.name: one.annotation for one in parameters}
        app.command(function.__name__, cls=Configurable, help=function.__doc__)(call)

    return register


@command(AcceptingOptions, ScoringOptions, LoadOptions, BatchOptions)
def complete(
    taxonomy: arg.Taxonomy,
    out: arg.EdgesOut = STDOUT,
    merged: Annotated[
        bool,
        Option(
            "--merged",
            help="Write the whole taxonomy, with the new edges marked; in its own format, if -o ends as it does.",
        ),
    ] = False,
    top: Annotated[int | None, Option(help="Write the N best candidates, accepted or not.", metavar="N")] = None,
    **options: Any,
) -> None:
    """Write the edges that a taxonomy is missing, best first."""
    gpu_transit.complete(taxonomy, out, merged=merged, top=top, collect=False, **options)


@command(CandidateOptions, LoadOptions)
def check(taxonomy: arg.Taxonomy, json: arg.Json = False, **options: Any) -> None:
    """Describe a taxonomy, say what looks wrong, and what a completion will take."""
    report = gpu_transit.check(taxonomy, **options)
    typer.echo(report.to_json() if json else report)


@command(AcceptingOptions, ScoringOptions, LoadOptions)
def explain(
    taxonomy: arg.Taxonomy,
    hyponym: Annotated[str, Argument(help="Such as einstein.")],
    hypernym: Annotated[str, Argument(help="Such as profession.")],
    picture: Annotated[Path | None, Option(help="Draw the paths in this .svg, .png or .pdf file.")] = None,
    json: arg.Json = False,
    **options: Any,
) -> None:
    """Say why an edge is added, or why not."""
    explanation = gpu_transit.explain(taxonomy, hyponym, hypernym, picture=picture, **options)
    typer.echo(explanation.to_json() if json else explanation)


@command(ModelOptions, "stop_concepts", "broad", LoadOptions)
def clean(
    taxonomy: arg.Taxonomy,
    out: arg.EdgesOut = STDOUT,
    removed: Annotated[Path | None, Option(help="Also write every edge that went, with the reason.")] = None,
    synonyms: Annotated[Path | None, Option(help="Also write the spellings that were merged.")] = None,
    root: Annotated[
        list[str] | None, Option(help="Keep only what is under this term. Repeatable.", metavar="TERM")
    ] = None,
    one_parent: Annotated[bool, Option("--one-parent", help="Make a tree, as facets and path lists need.")] = False,
    threshold: Annotated[float, Option(help="The least score of an edge. Higher is truer and smaller.")] = 0.7,
    no_wordnet: Annotated[bool, Option("--no-wordnet", help="Take no suggestions for parents from WordNet.")] = False,
    **options: Any,
) -> None:
    """Make a hierarchy without cycles, in which whatever can be reached is true."""
    gpu_transit.clean(
        taxonomy,
        out,
        removed=removed,
        synonyms=synonyms,
        root=root or (),
        one_parent=one_parent,
        threshold=threshold,
        wordnet=not no_wordnet,
        **options,
    )


@command(ModelOptions, LoadOptions)
def ancestors(
    taxonomy: arg.Taxonomy,
    term: arg.Terms = None,
    out: arg.Out = STDOUT,
    terms: arg.TermsFile = None,
    threshold: arg.LeastProbability = None,
    **options: Any,
) -> None:
    """List everything that a term is, over several steps, up to where the meaning drifts."""
    gpu_transit.ancestors(taxonomy, term or [], out, terms_file=terms, threshold=threshold, **options)


@command(ModelOptions, LoadOptions)
def descendants(
    taxonomy: arg.Taxonomy,
    term: arg.Terms = None,
    out: arg.Out = STDOUT,
    terms: arg.TermsFile = None,
    threshold: arg.LeastProbability = None,
    tree: Annotated[bool, Option("--tree", help="Print an indented tree in place of a table.")] = False,
    **options: Any,
) -> None:
    """List everything that is a TERM, over several steps, up to where the meaning drifts."""
    gpu_transit.descendants(taxonomy, term or [], out, terms_file=terms, threshold=threshold, tree=tree, **options)


@command(ModelOptions, LoadOptions)
def concepts(
    taxonomy: arg.Taxonomy,
    term: Annotated[list[str] | None, Argument(help="The members of one group, apart or with commas.")] = None,
    out: arg.Out = STDOUT,
    groups: Annotated[Path | None, Option(help="Ask about many groups, one a line.", metavar="FILE")] = None,
    k: Annotated[int, Option("-k", help="The most concepts for a group.")] = 5,
    **options: Any,
) -> None:
    """Say what some terms are together: "apple, pear" are fruit, and "apple, microsoft" companies."""
    gpu_transit.concepts(taxonomy, term or [], out, groups=groups, k=k, **options)


@command(ModelOptions, LoadOptions)
def browse(
    taxonomy: arg.Taxonomy,
    out: Annotated[Path, Option("--out", "-o", help="Where to write the page, such as taxonomy.html.")],
    matches: Annotated[
        Path | None, Option(help="The matches from `extract`, to show a sentence for each edge.")
    ] = None,
    **options: Any,
) -> None:
    """Write one HTML page for reading and searching the hierarchy. It needs no network or server."""
    gpu_transit.browse(taxonomy, out, matches=matches, **options)


@command("definitions", "encoder", "seed", LoadOptions)
def place(
    taxonomy: arg.Taxonomy,
    term: Annotated[list[str] | None, Argument(help="New terms.")] = None,
    out: arg.EdgesOut = STDOUT,
    terms: Annotated[Path | None, Option(help="More terms: a table of term, definition, or one a line.")] = None,
    k: Annotated[int, Option("-k", help="The most parents for a term.")] = 5,
    merged: Annotated[
        bool,
        Option("--merged", help="Write the taxonomy with the confident placements; in its own format, if -o ends so."),
    ] = False,
    threshold: Annotated[float, Option(help="The least score of a confident placement.")] = 0.7,
    no_wordnet: arg.NoWordNet = False,
    model: arg.PlacingModel = None,
    save_model: Annotated[Path | None, Option(help="Where to save what is learned from the taxonomy.")] = None,
    **options: Any,
) -> None:
    """Find the likeliest direct parents of new terms, learning from the taxonomy's own edges."""
    gpu_transit.place(
        taxonomy,
        term or [],
        out,
        terms_file=terms,
        k=k,
        merged=merged,
        threshold=threshold,
        wordnet=not no_wordnet,
        model=model,
        save_model=save_model,
        **options,
    )


@command("definitions", "encoder", "seed", LoadOptions)
def audit(
    taxonomy: arg.Taxonomy,
    out: arg.Out = STDOUT,
    top: Annotated[int | None, Option(help="Write only the N most doubtful edges.", metavar="N")] = None,
    duplicates: Annotated[Path | None, Option(help="Also write the concepts that may be duplicates.")] = None,
    no_wordnet: arg.NoWordNet = False,
    model: arg.PlacingModel = None,
    **options: Any,
) -> None:
    """List a taxonomy's edges, the most doubtful first, each with a better parent."""
    gpu_transit.audit(taxonomy, out, top=top, duplicates=duplicates, wordnet=not no_wordnet, model=model, **options)


@command(ScoringOptions, LoadOptions, BatchOptions)
def score(
    taxonomy: arg.Taxonomy,
    rows: Annotated[Path, Argument(help="A table with the columns hyponym, hypernym or a, b, c.", metavar="FILE")],
    out: arg.Out = STDOUT,
    **options: Any,
) -> None:
    """Add a score to every row of a file of pairs or triples."""
    gpu_transit.score(taxonomy, rows, out, collect=False, **options)


@command(CandidateOptions, ModelOptions, LoadOptions)
def sample(
    taxonomy: arg.Taxonomy,
    out: arg.Out = STDOUT,
    n: Annotated[int, Option("-n", help="How many rows to draw.")] = 300,
    **options: Any,
) -> None:
    """Write a sheet of candidates to label yes, broad, vague or no, for --labels."""
    gpu_transit.sample(taxonomy, out, n=n, **options)


@command("method", LearningOptions, LoadOptions)
def train(
    taxonomy: arg.Taxonomy,
    out: Annotated[Path, Option("--out", "-o", help="Where to write the model.")],
    **options: Any,
) -> None:
    """Train a model that serves any taxonomy, on any device."""
    gpu_transit.train(taxonomy, out, **options)


@command(LoadOptions)
def prepare(
    taxonomy: arg.Taxonomy,
    out: Annotated[Path, Option("--out", "-o", help="Where to write, such as graph.transit.")],
    **options: Any,
) -> None:
    """Save a taxonomy in a form that every command opens without parsing, training or factorising again."""
    gpu_transit.prepare(taxonomy, out, **options)


@command(LoadOptions)
def features(
    taxonomy: arg.Taxonomy,
    triples: Annotated[Path, Argument(help="A table with the columns a, b, c.")],
    out: arg.Out = STDOUT,
    **options: Any,
) -> None:
    """Write the paper's 20 features for triples a → b → c."""
    gpu_transit.features(taxonomy, triples, out, **options)


@command("keep_case", "device", BatchOptions)
def extract(
    text: Annotated[
        list[Path], Argument(help="Files, folders or -: plain text, JSON Lines, Parquet or WikiExtractor's output.")
    ],
    out: arg.EdgesOut = STDOUT,
    matches: Annotated[Path | None, Option(help="Also write every match, with its offsets and sentence.")] = None,
    patterns: Annotated[Path | None, Option(help="A YAML file of further patterns.")] = None,
    text_field: arg.TextField = "text",
    skip_bad_records: arg.SkipBadRecords = False,
    **options: Any,
) -> None:
    """Build a counted taxonomy from English text, with Hearst patterns."""
    import_nltk_alone()
    gpu_transit.extract(
        text,
        out,
        matches=matches,
        patterns=patterns,
        text_field=text_field,
        skip_bad_records=skip_bad_records,
        **options,
    )


@command("summary")
def merge(
    shards: Annotated[list[Path], Argument(help="Every file that --shard wrote for one job.")],
    out: arg.EdgesOut = STDOUT,
    **options: Any,
) -> None:
    """Join the shards of `complete`, `score` or `extract` into the output of a single run."""
    gpu_transit.merge(shards, out, **options)


@command(LearningOptions, LoadOptions, "workers")
def hypernyms(
    source: Annotated[Path, Argument(help="A taxonomy, or the output of `extract`.")],
    term: Annotated[list[str] | None, Argument(help="Noun phrases to ask about.")] = None,
    out: arg.Out = STDOUT,
    terms: arg.TermsFile = None,
    k: Annotated[int, Option("-k", help="The most answers for a term.")] = 5,
    finder: Annotated[
        FinderName, Option(case_sensitive=False, help="One of Ritter et al.'s, or all combined.")
    ] = FinderName.DEFAULT,
    corpus: Annotated[list[Path] | None, Option(help="Text to train the HMM on. Repeatable.", metavar="TEXT")] = None,
    vocabulary: Annotated[Path | None, Option(help="Answer only with these terms, one a line.")] = None,
    no_wordnet: Annotated[bool, Option("--no-wordnet", help="Ignore the asked term's own WordNet entry.")] = False,
    model: Annotated[Path | None, Option(help="An SVM from --save-model, or a default model from `train`.")] = None,
    save_model: Annotated[Path | None, Option(help="Where to save the SVM.")] = None,
    text_field: arg.TextField = "text",
    skip_bad_records: arg.SkipBadRecords = False,
    **options: Any,
) -> None:
    """Answer "what is X?" with ranked hypernyms, each with a probability and its source."""
    gpu_transit.hypernyms(
        source,
        term or [],
        out,
        terms_file=terms,
        k=k,
        finder=finder,
        corpus=corpus,
        vocabulary=vocabulary,
        wordnet=not no_wordnet,
        model=model,
        save_model=save_model,
        text_field=text_field,
        skip_bad_records=skip_bad_records,
        **options,
    )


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


@command("device")
def doctor(**options: Any) -> None:
    """Run every back end on a small graph and compare it with the CPU. Exits 1 if one disagrees."""
    checks = gpu_transit.doctor(**options)
    typer.echo(in_columns((check.status, check.name, check.detail) for check in checks))
    if any(check.status == "FAILED" for check in checks):
        raise typer.Exit(1)
