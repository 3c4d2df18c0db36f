"""Find the patterns in a document: cue words first, and then only the sentences around them."""

from collections.abc import Iterator
from typing import NamedTuple

from gpu_transit.discovery.classes import class_before, classes_after, is_plural
from gpu_transit.discovery.lists import list_after, list_before, subject_before
from gpu_transit.discovery.patterns import Form, Patterns
from gpu_transit.discovery.phrases import Phrase, Sentence
from gpu_transit.discovery.sentences import sentence_around
from gpu_transit.lexicon.english import english

_OPENER_REACH = 7  # tokens from "such" to its "as"


class Match(NamedTuple):
    hyponym: str
    hypernym: str | None
    """None for "our dog is a bloodhound", which gives no edge but counts towards dog's determiner share."""
    heads: tuple[str, ...]
    """What else the match counts for: the head of a modified class."""
    form: Form
    hyponym_span: tuple[int, int]
    hypernym_span: tuple[int, int]
    sentence: str
    after_determiner: bool
    proper: bool


def find_matches(text: str, patterns: Patterns) -> Iterator[Match]:
    position = floor = 0
    while cue := patterns.finder.search(text, position):
        start, position = sentence_around(text, cue.start(), floor)
        yield from _in_sentence(text[start:position], start, patterns)
        floor = position = max(position, cue.end())


def _in_sentence(text: str, offset: int, patterns: Patterns) -> Iterator[Match]:
    s = Sentence(text)
    if not (cues := _cues(s, patterns)):
        return
    s.analyse(
        [(start, start + len(form.cue)) for start, form, _ in cues] + [(at, at + 1) for *_, at in cues if at >= 0]
    )
    for start, form, opener in cues:
        stop, is_general = start + len(form.cue), True
        if form.is_left:
            classes = classes_after(s, stop, form)
            if form.takes_list:
                items = list_before(s, start)
            elif classes and (subject := subject_before(s, start)):
                items, is_general = [subject[0]], subject[1]
            else:
                continue
        else:
            items = list_after(s, stop, start)[: None if form.takes_list else 1]
            above = (
                _class_within(s, opener, start, form) if form.opener else items and class_before(s, start, items, form)
            )
            classes = [above] if above else []
        for above in classes:
            yield from _pairs(s, items, s.trimmed(above, as_class=True), form, offset, is_general)


def _class_within(s: Sentence, opener: int, cue: int, form: Form) -> Phrase | None:
    phrase = s.beginning.get(opener + 1)
    if not phrase or set(s.tags[phrase.stop : cue]) & set("BMV"):
        return None
    return phrase if is_plural(s, phrase) or not form.needs_plural else None


def _cues(s: Sentence, patterns: Patterns) -> list[tuple[int, Form, int]]:
    """Each cue's first token, its form, and the token of its opener or -1."""
    cues, words, taken = [], s.lowered, 0
    for start in [i for i, token in enumerate(s.tokens) if token in patterns.by_first_word]:
        for form in patterns.by_first_word[words[start]] if start >= taken else ():
            if tuple(words[start : start + len(form.cue)]) != form.cue:
                continue
            earlier = range(start - 2, max(start - _OPENER_REACH, taken) - 1, -1) if form.opener else ()
            opener = next((i for i in earlier if words[i] == form.opener), -1)
            if opener >= 0 or not form.opener:
                cues.append((start, form, opener))
                taken = start + len(form.cue)
                break
    return cues


def _pairs(
    s: Sentence, items: list[Phrase], above: Phrase, form: Form, offset: int, is_general: bool
) -> Iterator[Match]:
    hypernym, sentence = s.spell(above, as_class=True), " ".join(s.text.split())
    heads = _heads(s, above) if is_general and above.stop - above.start > 1 else ()
    left, right = s.span(above)
    for item in map(s.trimmed, items):
        hyponym, (start, stop) = s.spell(item), s.span(item)
        if hyponym.lower() != hypernym.lower():
            spans = (offset + start, offset + stop), (offset + left, offset + right)
            marks = s.tags[item.first] in "DA#", s.is_name(item)
            yield Match(hyponym, hypernym if is_general else None, heads, form, *spans, sentence, *marks)


def _heads(s: Sentence, above: Phrase) -> tuple[str, ...]:
    """The head noun, and a longer ending that WordNet has: "blood cell" and "cell" for "mature blood cell"."""
    endings = [
        s.spell(above._replace(start=start, stop=above.head + 1), as_class=True)
        for start in range(above.start + 1, above.head + 1)
    ]
    known = [ending for ending in endings[:-1] if english().is_noun(ending.lower())]
    return (
        (*known, *endings[-1:])
        if endings and (not s.is_name(above) or english().uses(endings[-1].lower()).noun)
        else ()
    )
