"""The student, a word and a layer at a time, from its two files."""

import re
import unicodedata
from functools import cache

import numpy as np
import pyarrow.parquet

from gpu_transit.models.student import LAYERS_FILE, PIECES_FILE

PREPOSITIONS = {"of", "in", "for", "from", "with", "by", "on", "to"}


class PlainStudent:
    def __init__(self):
        table = pyarrow.parquet.read_table(PIECES_FILE).to_pydict()
        self.stored = dict(zip(table["piece"], table["vector"], strict=True))
        self.layers = dict(np.load(LAYERS_FILE))

    def words(self, phrase):
        words = unicodedata.normalize("NFKD", phrase.lower()).replace("-", " ").split(" ")[:32]
        return [re.sub("[1-9]", "0", "".join(filter(str.isalnum, re.sub("['’]s$", "", word)))) for word in words]

    def pieces(self, word):
        forms = [word, re.sub("s$", "", word), re.sub("es$", "", word), re.sub("ies$", "y", word)]
        for form in forms:
            if form in self.stored:
                return form, form
        beginnings = [word[:letters] + "-" for letters in range(6, 1, -1)]
        endings = ["-" + word[-letters:] for letters in range(6, 1, -1)]
        return tuple(next((one for one in affixes if one in self.stored), "") for affixes in (beginnings, endings))

    def legible(self, phrase):
        return np.mean([any(self.pieces(word)) for word in self.words(phrase)])

    def knows_every_word(self, phrase):
        return all(self.pieces(word)[0].isalpha() for word in self.words(phrase))

    def mean(self, words):
        return np.mean([np.frombuffer(self.stored[one], np.int8) / 4 for word in words for one in self.pieces(word)], 0)

    def inputs(self, phrase):
        words = self.words(phrase)
        end = next((place for place in range(1, len(words)) if words[place] in PREPOSITIONS), len(words))
        return np.r_[self.mean(words), self.mean([words[end - 1]]), 2 / len(words)]

    def tower(self, name, inputs):
        values = np.round(32 * inputs)
        for layer, limits in enumerate([(0, 255), (0, 255), (-127, 127)]):
            weights, bias, scale = (self.layers[f"{name}.{layer}.{part}"] for part in ("weights", "bias", "scale"))
            values = np.clip(np.round((values @ weights + bias) * scale), *limits)
        return values / 127

    def odds(self, hyponym, hypernym, context):
        """That the pair is true, and that it is then broad. `context` has the share of each of a's hypernyms."""
        above = sum((share * self.mean(self.words(term)) for term, share in context.items()), np.zeros(128))
        low = self.tower("hyponym", np.r_[self.inputs(hyponym), above])
        *high, broad = self.tower("hypernym", self.inputs(hypernym))
        return 4 * low @ high, 8 * broad


student = cache(PlainStudent)
