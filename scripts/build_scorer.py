"""Rebuild the student and the prior that ship in the package. docs/student.md describes the steps.

python scripts/build_scorer.py DATA WORK teach ask distil calibrate    # all of it
python scripts/build_scorer.py DATA WORK calibrate                     # after any change to a signal
python scripts/build_scorer.py DATA WORK draw --graph hearst --sheet more.tsv    # fill in its labels, and then:
python scripts/build_scorer.py DATA WORK add --graph hearst --sheet more.tsv
"""

import argparse
from pathlib import Path

from training import steps
from training.sources import GRAPHS, Sources


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the graphs, texts and test sets")
    parser.add_argument("work", type=Path, help="a folder for the teacher and its answers")
    parser.add_argument("steps", nargs="+", choices=["teach", "ask", "distil", "calibrate", "draw", "add"])
    parser.add_argument("--wordnet", default="/usr/share/wordnet", help="a WordNet 3.0 folder")
    parser.add_argument("--graph", choices=GRAPHS, default=GRAPHS[0], help="for draw and add")
    parser.add_argument("--sheet", type=Path, default=Path("to-label.tsv"), help="for draw and add")
    parser.add_argument("--hyponyms", type=int, default=1000, help="for draw")
    parser.add_argument("--seed", type=int, default=0, help="for draw")
    args = parser.parse_args()

    sources = Sources(args.data, args.work)
    actions = {
        "teach": lambda: steps.teach(sources, args.wordnet),
        "ask": lambda: steps.ask(sources),
        "distil": lambda: steps.distil(sources, args.wordnet),
        "calibrate": lambda: steps.calibrate(sources),
        "draw": lambda: steps.draw_unsure(sources, args.graph, args.hyponyms, args.sheet, args.seed),
        "add": lambda: steps.add_sheet(args.graph, args.sheet),
    }
    for step in args.steps:
        actions[step]()


if __name__ == "__main__":
    main()
