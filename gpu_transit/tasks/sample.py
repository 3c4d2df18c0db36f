"""`sample`: a sheet of candidates to label."""

from typing import Unpack

import pyarrow as pa

from gpu_transit.events import log
from gpu_transit.files.destinations import check_paths
from gpu_transit.files.source import PathLike
from gpu_transit.files.write import check_ending
from gpu_transit.labelling.label_sheets import refuse_to_replace_labels, write_sheet
from gpu_transit.options import SampleOptions, check_options, check_range, inputs_among
from gpu_transit.tasks.starting import start
from gpu_transit.taxonomy.load import TaxonomyLike
from gpu_transit.wording import counted


def sample(
    taxonomy: TaxonomyLike, out: PathLike | None = None, *, n: int = 300, **options: Unpack[SampleOptions]
) -> pa.Table:
    """A sheet of `n` candidates to label. Given earlier `labels`, it asks about what is still in doubt."""
    check_options(SampleOptions, options)
    check_range("-n", n, 1, 10**6)
    check_paths([taxonomy, *inputs_among(options)], out=out)
    check_ending(out)
    refuse_to_replace_labels(out)
    started = start(taxonomy, options, needs_probabilities="sample")
    from gpu_transit.labelling.sampling import draw_sheet

    with started.graph.device.in_use():
        plan = started.plan()
        sheet = draw_sheet(plan.scan, plan.threshold, n, plan.scorer.settled, plan.scorer.settings.seed)
    sheet = write_sheet(sheet, out)
    drawn = f"{counted(len(sheet), 'candidate')} drawn"
    if len(sheet) < n:
        drawn += f" (there are no more at --min-intermediates {plan.candidates.minimum})"
    log.info(f"{drawn}. Fill in label with yes, broad, vague or no, and pass it to --labels.")
    return sheet
