"""Judge what can be reached in a table from `clean`. docs/clean.md has the figures.

python scripts/judge_clean.py CLEAN.tsv --benchmark bless.tsv --benchmark leds.tsv    # precision and recall, all folds
python scripts/judge_clean.py CLEAN.tsv --draw 300 > sheet.tsv                        # reachable pairs, to label
"""

import argparse
import random
from collections import defaultdict
from functools import cache
from pathlib import Path

from training.sources import read_rows


class Reach:
    def __init__(self, edges: list[dict[str, str]]) -> None:
        self.parents = defaultdict(list)
        self.term_of = {}
        for edge in edges:
            self.parents[edge["hyponym"]].append(edge["hypernym"])
            for end in ("hyponym", "hypernym"):
                self.term_of |= dict.fromkeys(filter(None, edge[f"{end}_synonyms"].split("|")), edge[end])
        self.term_of |= {edge[end]: edge[end] for edge in edges for end in ("hyponym", "hypernym")}
        self.ancestors = cache(self._ancestors)

    def _ancestors(self, term: str | None) -> frozenset[str]:
        parents = self.parents.get(term, ())
        return frozenset(parents).union(*map(self.ancestors, parents))

    def joins(self, hyponym: str, hypernym: str) -> bool:
        """By their plain names or synonyms. A further sense, such as "apple (company)", does not count."""
        return self.term_of.get(hypernym) in self.ancestors(self.term_of.get(hyponym))

    def draw(self, size: int, seed: int) -> list[tuple[str, str]]:
        pairs = [(term, ancestor) for term in sorted(self.parents) for ancestor in sorted(self.ancestors(term))]
        return random.Random(seed).sample(pairs, size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("edges", type=Path)
    parser.add_argument("--benchmark", type=Path, action="append", default=[], help="word1, word2 and label")
    parser.add_argument("--draw", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    reach = Reach(read_rows(args.edges))
    for path in args.benchmark:
        rows = read_rows(path)
        true = sum(row["label"] == "True" for row in rows)
        reached = [row["label"] == "True" for row in rows if reach.joins(row["word1"], row["word2"])]
        print(f"{path.name}: precision {sum(reached) / len(reached):.3f}, recall {sum(reached) / true:.3f}")
    if args.draw:
        print("hyponym\thypernym\tlabel")
        for hyponym, hypernym in reach.draw(args.draw, args.seed):
            print(f"{hyponym}\t{hypernym}\t")


if __name__ == "__main__":
    main()
