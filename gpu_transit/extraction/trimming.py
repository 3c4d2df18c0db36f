"""Cut a noun phrase down to the term in it."""

from gpu_transit.extraction import tag
from gpu_transit.extraction.phrases import Phrase, Sentence
from gpu_transit.lexicon.english import english
from gpu_transit.lexicon.stop import POINTERS

_MAX_WORDS = 8
_QUANTITIES = tag.NUMBER + tag.ADVERB
_LEFT_OVER = tag.ANY_JOINT + tag.POSSESSIVE
_BEFORE_VERBAL_ING = tag.COMMA + tag.PREPOSITION
_PREMODIFIERS = tag.ADJECTIVE + tag.NUMBER
_NEVER_IN_CLASS = tag.COMMA + tag.NUMBER


def trimmed(sentence: Sentence, phrase: Phrase, as_class: bool = False) -> Phrase:
    """Without what only points, counts or owns ("several other"), and without a title ("the poet Keats")."""
    first, start, stop, head = phrase
    if start == head:
        return phrase
    start = max(start, head + 1 - _MAX_WORDS)
    for at in range(start, head):
        if _term_starts_after(sentence, phrase, at, as_class):
            start = at + 1
    while start < head and _points_or_counts(sentence, start):
        if english().is_noun(sentence.spell(Phrase(first, start, stop, head)).lower()):  # "multiple sclerosis"
            break
        start += 1
    return Phrase(first, start, stop, head)


def _term_starts_after(sentence: Sentence, phrase: Phrase, at: int, as_class: bool) -> bool:
    tags = sentence.tags
    own_tag = tags[at]
    if own_tag == tag.ADJECTIVE:
        word = sentence.lowered[at]
        if as_class and at == phrase.first and word.endswith("ing") and tags[at - 1] in _BEFORE_VERBAL_ING:
            return not english().uses(word).noun
        return word == "other"
    if own_tag in tag.ANY_COMMON_NOUN:
        only_names_follow = not tags[at + 1 : phrase.head + 1].strip(tag.NAME)
        is_title = only_names_follow and not sentence.tokens[phrase.head].isupper()
        # A noun before an adjective is mostly a verb that was missed.
        return is_title or (as_class and tags[at + 1] in _PREMODIFIERS)
    if own_tag == tag.POSSESSIVE:
        return as_class or tags[at - 1] in tag.ANY_COMMON_NOUN
    return as_class and own_tag in _NEVER_IN_CLASS


def _points_or_counts(sentence: Sentence, at: int) -> bool:
    own_tag = sentence.tags[at]
    counts = own_tag in _QUANTITIES and sentence.tags[at + 1] not in tag.ANY_NAME
    points = own_tag != tag.NAME and sentence.lowered[at] in POINTERS
    return counts or points or own_tag in _LEFT_OVER or sentence.tokens[at] == "The"
