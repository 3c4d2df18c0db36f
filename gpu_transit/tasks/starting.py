"""The first steps of every task that scores."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from gpu_transit.errors import InputError
from gpu_transit.lexicon.stop import stop_concepts
from gpu_transit.options import AcceptingOptions, LoadOptions, ScoringOptions, only
from gpu_transit.startup import warming_up
from gpu_transit.taxonomy.load import TaxonomyLike, begin_loading

if TYPE_CHECKING:
    from collections.abc import Mapping

    from gpu_transit.scoring.plan import Plan
    from gpu_transit.scoring.recipe import Recipe
    from gpu_transit.taxonomy.graph import Taxonomy


class Start(NamedTuple):
    graph: "Taxonomy"
    recipe: "Recipe"
    stop: list[str]
    options: AcceptingOptions

    def plan(self) -> "Plan":
        """Trains the scorer, if there is no model."""
        from gpu_transit.scoring.plan import Plan

        return Plan(self.recipe.scorer(self.graph), self.stop, self.options)


def start(taxonomy: TaxonomyLike, options: "Mapping[str, Any]", needs_probabilities: str | None = None) -> Start:
    """Load the graph, with room for its scorer. Whatever is wrong with the other options is told before the wait.

    `needs_probabilities` is the name of a task that cannot do without them.
    """
    loading = begin_loading(taxonomy, **only(LoadOptions, options))
    from gpu_transit.scoring.recipe import Recipe

    recipe = Recipe(only(ScoringOptions, options))
    if needs_probabilities and not recipe.kind.gives_probabilities:
        raise InputError(f"`{needs_probabilities}` needs probabilities, which only the default method gives. Use that.")
    if not options.get("broad", True) and not recipe.kind.tells_broad:
        raise InputError("Only the default method tells broad edges apart. Use that, or leave out --no-broad.")
    stop = stop_concepts(options.get("stop_concepts", True), recipe.kind.more_stop_concepts)
    with warming_up(loading.device, recipe.will_train) if loading.is_large_table else nullcontext():
        graph = recipe.make_room(loading.finish())
    return Start(graph, recipe, stop, only(AcceptingOptions, options))


def check_one_rule(**rules: object) -> None:
    """Of the options that each decide what is added."""
    given = [f"--{name}" for name, value in rules.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each decide what is added. Pass one of them.")
