"""What can look wrong with a graph. Each check gives a sentence, or None if all is well."""

from gpu_transit.memory import format_size
from gpu_transit.scoring.default.words import HARDLY_READ
from gpu_transit.tasks.check.graph_report import Report
from gpu_transit.taxonomy.curation import BY_SHAPE
from gpu_transit.taxonomy.direction import Agreement

_MANY = 0.1  # of the rows or edges
_ENOUGH_EACH_WAY = 10  # sampled edges, to speak of a mixture
_LEAST_HUB = 1000  # hyponyms
_LARGE_CYCLE = 10  # terms. In a mined graph a smaller one is mostly of near synonyms


def problems_of(report: Report) -> list[str]:
    checks = (
        read_backwards,
        mixed_directions,
        not_english,
        many_rows_left_out,
        many_two_way_edges,
        large_cycle,
        dominant_hub,
        no_candidates,
        too_little_memory,
    )
    return [problem for check in checks if (problem := check(report))]


def read_backwards(report: Report) -> str | None:
    if not _agreement(report).is_reversed:
        return None
    return (
        "WordNet has most edges the other way round, so the graph is probably read backwards. "
        "Swap hyponym and hypernym in --columns."
    )


def mixed_directions(report: Report) -> str | None:
    agreement = _agreement(report)
    if agreement.is_decisive or min(agreement) < _ENOUGH_EACH_WAY:
        return None
    return "WordNet reverses many of the edges. The file may mix two directions, or hold other relations."


def not_english(report: Report) -> str | None:
    if report.readability >= HARDLY_READ or (report.kind["curated"] and report.kind["why"] != BY_SHAPE):
        return None
    return "The terms do not read as English, so a completion needs --labels. Draw a sheet to label with `sample`."


def many_rows_left_out(report: Report) -> str | None:
    dropped = sum(number for reason, number in report.left_out.items() if reason.startswith(("row with", "self")))
    if dropped <= _MANY * report.rows:
        return None
    return f"{dropped / report.rows:.0%} of the rows are left out. Check which columns hold the terms."


def many_two_way_edges(report: Report) -> str | None:
    if 2 * report.cycles["two_way_pairs"] <= _MANY * report.edges:
        return None
    return "Many edges also run the other way, as they do in a list of related terms."


def large_cycle(report: Report) -> str | None:
    size = report.cycles["largest"]
    if not size or (size < _LARGE_CYCLE and not report.kind["curated"]):
        return None
    named = ", ".join(map(repr, report.cycles["largest_terms"]))
    among = "among them " if size > len(report.cycles["largest_terms"]) else ""
    return (
        f"A cycle joins {size:,} terms, {among}{named}, so whatever is under one of them is under all. "
        "`clean` makes a hierarchy without cycles."
    )


def dominant_hub(report: Report) -> str | None:
    hub, size = next(iter(report.hubs.items()))
    if report.kind["cleaned"] or size <= max(_MANY * report.edges, _LEAST_HUB):
        return None
    return (
        f"{hub!r} is the hypernym of {size / report.edges:.0%} of the edges. "
        "Scores under so large a hub are the least sure, so label a sample."
    )


def no_candidates(report: Report) -> str | None:
    if report.candidates["pairs"] or report.kind["cleaned"]:
        return None
    return "No missing pair has enough intermediates, so a completion adds nothing."


def too_little_memory(report: Report) -> str | None:
    if report.memory["least"] <= report.memory["budget"]:
        return None
    return f"A completion needs --memory {format_size(report.memory['least'])}, which is more than the budget."


def _agreement(report: Report) -> Agreement:
    return Agreement(report.direction["wordnet_agrees"], report.direction["wordnet_reverses"])
