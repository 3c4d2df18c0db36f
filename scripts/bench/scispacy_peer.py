"""The fastest peer extractor: scispaCy's HyponymDetector, on just the sentences that hold a cue.

Run it with a Python that has spaCy, scispaCy and en_core_web_sm: `scispacy_peer.py FILE.jsonl.gz...`.
"""

import gzip
import json
import re
import sys

import scispacy.hyponym_detector  # noqa: F401  (registers the component)
import spacy

CUE = re.compile(r"\b(?:such|including|especially|(?:and|or) other)\b")
END = re.compile(r"(?<=[.!?])\s+|\n+")

if __name__ == "__main__":
    nlp = spacy.load("en_core_web_sm", disable=["ner"])
    nlp.add_pipe("hyponym_detector", last=True, config={"extended": False})
    texts = (json.loads(line)["text"] for path in sys.argv[1:] for line in gzip.open(path))  # noqa: SIM115
    sentences = (sentence for text in texts for sentence in END.split(text) if CUE.search(sentence))
    print(sum(len(doc._.hearst_patterns) for doc in nlp.pipe(sentences, batch_size=256)), "matches")
