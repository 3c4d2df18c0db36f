"""What `clean` changes in a source, by the source's own ids."""

from collections.abc import Collection
from dataclasses import dataclass

from gpu_transit.events import log
from gpu_transit.wording import counted

Pair = tuple[str, str]


@dataclass(frozen=True)
class Pruning:
    before: set[Pair]
    """The source's links, each a hyponym and its hypernym."""
    after: set[Pair]
    gone: set[str]
    """The concepts outside the roots."""

    @property
    def changes_nothing(self) -> bool:
        return self.before == self.after and not self.gone

    def drops(self, low: str, high: str) -> bool:
        """Also true of a new link: the file can have that only as an inferred one, which gives way to it."""
        link = low, high
        return low in self.gone or high in self.gone or (link in self.before) != (link in self.after)

    def lacking(self, present: Collection[Pair]) -> dict[str, list[str]]:
        """By hyponym, the hypernyms that must be written beside the links that are present."""
        hypernyms: dict[str, list[str]] = {}
        for low, high in sorted(self.after.difference(present)):
            hypernyms.setdefault(low, []).append(high)
        return hypernyms

    def warn_of_definitions(self, concepts: Collection[str]) -> None:
        """Less one part, an intersection or a union would say something that the source never did."""
        if staying := sorted(set(concepts) - self.gone):
            log.warning(
                f"The logical definition (an intersection or a union) of {counted(len(staying), 'concept')}, such as "
                f"{staying[0]}, held a link or a concept that went, and was removed whole. "
                "The other parents that it gave are now ordinary links."
            )
