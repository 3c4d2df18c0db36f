"""A term's ancestors as a table, and a line on where the meaning drifts."""

import pyarrow as pa
import torch

from gpu_transit.events import log
from gpu_transit.tasks.ancestors.climbing import Reached
from gpu_transit.taxonomy.finding import captions
from gpu_transit.taxonomy.graph import Taxonomy
from gpu_transit.wording import counted

LONGEST_PATH = 30
"""The steps that are written out. Of a longer path the middle is left out, and other rows show it."""
_DRIFTS_NAMED = 4


def list_ancestors(graph: Taxonomy, term: int, reached: dict[int, Reached], threshold: float) -> pa.Table:
    terms = [term, *reached]
    names = dict(zip(terms, graph.names(torch.tensor(terms)).to_pylist(), strict=True))
    ranked = sorted(reached, key=lambda end: (-reached[end].score, reached[end].steps, end))
    held = [end for end in ranked if reached[end].score >= threshold]
    told_apart = dict(zip(terms, captions(graph, torch.tensor(terms)), strict=True))
    _summarise(term, reached, ranked, len(held), told_apart, threshold)

    def path_to(end: int) -> str:
        found = reached[end]
        tail = [names[end]]
        while found.steps > 2 and len(tail) < LONGEST_PATH - 1:
            tail.append(names[found.before])
            found = reached[found.before]
        if found.steps > 2:
            tail.append("…")
        if found.steps > 1:
            tail.append(names[found.first])
        return " → ".join([names[term], *reversed(tail)])

    columns = {
        "hyponym": pa.repeat(names[term], len(held)),
        "hypernym": pa.array([names[end] for end in held], pa.string()),
        "score": pa.array([reached[end].score for end in held], pa.float64()),
        "steps": pa.array([reached[end].steps for end in held], pa.int64()),
        "path": pa.array(map(path_to, held), pa.string()),
    }
    ends = torch.tensor(held, dtype=torch.int64)
    return graph.with_ids(pa.table(columns), torch.full_like(ends, term), ends)


def _summarise(
    term: int, reached: dict[int, Reached], ranked: list[int], held: int, names: dict[int, str], threshold: float
) -> None:
    """Drift is a step from a hypernym that holds to one that does not. The surest such start is the most telling."""
    sure = {term: 1.0} | {end: reached[end].score for end in ranked[:held]}
    drifts = [end for end in ranked[held:] if reached[end].before in sure]
    drifts.sort(key=lambda end: (reached[end].steps == 1, -sure[reached[end].before]))
    summary = f"{names[term]}: {counted(held, 'ancestor')} at {threshold:g} or more"
    if held < len(ranked):
        summary += f"; {len(ranked) - held:,} score less"
    if drifts:
        summary += ", such as " + ", ".join(
            f"{names[end]} ({reached[end].score:.3f}, from {names[reached[end].before]})"
            for end in drifts[:_DRIFTS_NAMED]
        )
    log.info(f"{summary}.")
