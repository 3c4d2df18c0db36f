"""How sure `clean` must be of each thing. One threshold sets them all."""

from typing import NamedTuple

from torch import Tensor


class Standard(NamedTuple):
    stated: float
    """The least score of a stated edge."""
    is_stop: Tensor
    """[terms] Whether each is too vague to have an edge."""
    keeps_broad: bool

    @property
    def added(self) -> float:
        """The least score of a link that the graph does not state: half the doubt."""
        return 1 - (1 - self.stated) / 2

    @property
    def inherited(self) -> float:
        """The least mean score of a class's hyponyms for a hypernym that they inherit from it."""
        return 0.9 * self.stated

    @property
    def fitting(self) -> float:
        """The least mean score of one hyponym for all that it inherits from a class."""
        return 0.6 * self.stated
