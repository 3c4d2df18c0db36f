"""The class side of a pattern: which noun phrase names the class."""

import re

from gpu_transit.discovery.patterns import Form
from gpu_transit.discovery.phrases import Phrase, Sentence
from gpu_transit.discovery.spans import before_brackets, inside, phrase_at
from gpu_transit.lexicon.english import Classes, english

# Nouns that name many things without a plural ending.
_MASS = frozenset(
    "equipment software hardware wildlife livestock furniture clothing machinery infrastructure information music food "
    "fish fruit produce vegetation weaponry material poultry cattle people personnel staff police aircraft spacecraft "
    "craft game waste data media literature art artwork technology medication fauna flora prey seafood merchandise "
    "apparel jewelry jewellery footwear cuisine debris content evidence legislation transport transportation "
    "entertainment ammunition artillery gear therapy treatment tissue medicine deer sheep waterfowl shellfish "
    "behavior behaviour activity work damage abuse violence meat species series goods".split()
)
# "X is a result of Y" does not say what X is.
_RELATIONAL = frozenset(
    "result part consequence combination lot number matter bit couple total continuation product reference mixture "
    "mix function way example list one exception case possibility chance need lack tendency difference portion "
    "member subject step reflection extension".split()
)
_NO_CLASS = frozenset("example time year month day case million thousand hundred dozen other one".split())
_OPEN_ENDED = frozenset("other various many several some certain different numerous".split())
_NAMED_KINDS = frozenset({3, 7, 8, 11, 12, 14, 15})  # artifact, communication, event, group, location, object, person
_LOOK_BACK = 18  # tokens


def is_plural(s: Sentence, phrase: Phrase) -> bool:
    return s.tags[phrase.head] in "SL" or s.lowered[phrase.head] in _MASS


def classes_after(s: Sentence, position: int, form: Form) -> list[Phrase]:
    """The class that follows "and other", or those that follow "is a": "a poet, critic and editor"."""
    phrase = phrase_at(s, position)
    if not phrase and (modifiers := re.compile("[JRE#][JRE,CW#]{0,5}").match(s.tags, position)):  # "rare but serious"
        phrase = next(filter(None, map(s.beginning.get, range(position + 1, modifiers.end() + 1))), None)
    if not phrase or s.tags[phrase.first] in "DA":
        return []
    if form.takes_list:
        phrase, inner = _coordinated(s, phrase), inside(s, phrase)
        return [inner if inner.stop > phrase.stop else phrase] * (is_plural(s, phrase) or not form.needs_plural)

    run = [phrase]
    while (joint := re.compile(",?C|,").match(s.tags, run[-1].stop)) and (more := s.beginning.get(joint.end())):
        if more.first != more.start or s.tags[more.head] != "N" or s.tag(more.stop) in "BM":
            break
        run.append(more)
    closed = len(run) > 1 and s.tag(run[-1].first - 1) == "C"
    if len(run) > 1 and (
        s.is_name(phrase)
        or "-" in s.lowered[phrase.head]
        or run[-1].stop - run[-1].start > 1 == len(run) - 1 == phrase.stop - phrase.start
    ):
        run = run[-1:]  # "a French and Belgian painter", "a rock and pop singer"
    found = [inside(s, phrase) for phrase in (run if closed or len(run) == 1 else run[:1])]
    return [phrase for phrase in found if s.lowered[phrase.head] not in _RELATIONAL and s.tags[phrase.head] != "L"]


def _coordinated(s: Sentence, phrase: Phrase) -> Phrase:
    """ "Signs and symptoms" is one class: an example of it need not be both."""
    if s.tags[phrase.head] != "S":
        return phrase
    if re.match("CS(?![NS])", s.tags[phrase.stop : phrase.stop + 3]) and not re.match("[BMV]", s.tag(phrase.stop + 2)):
        return phrase._replace(stop=phrase.stop + 2, head=phrase.stop + 1)
    if phrase.first == phrase.head and s.tag(phrase.first - 1) == "C" and (partner := s.ending.get(phrase.first - 1)):  # noqa: SIM102
        if s.tags[partner.head] == "S" and s.tag(partner.first - 1) != ",":
            return partner._replace(stop=phrase.stop, head=phrase.head)
    return phrase


def class_before(s: Sentence, cue: int, items: list[Phrase], form: Form) -> Phrase | None:
    """The class that "such as" exemplifies: the nearest plural, unless there is a better reason for an earlier one.

    In "birds in cities such as pigeons", WordNet knows that pigeons are birds.
    """
    position = before_brackets(s, cue - (s.tag(cue - 1) in ",(:"))
    if form.is_verb:
        return _subject(s, cue)
    examples = [classes_of(s, item) for item in items]
    names = sum(map(s.is_name, items)) / len(items)
    best, best_score, distance = None, 0.0, 0.0
    for stop in range(position, max(position - _LOOK_BACK, 0), -1):
        if s.tag(stop) in "K;" and stop < position:
            break
        if not (phrase := s.ending.get(stop)):
            distance += 1.5 * (stop == position and s.lowered[stop - 1] in ("others", "those", "some", "ones"))
            continue
        between, candidate = s.tags[stop:position], classes_of(s, phrase._replace(start=phrase.head), as_class=True)
        support, affinity = _support(candidate, examples, names)
        if (number := _number(s, phrase, form, bool(support), names, not between)) is not None:
            score = 1.8 + number + 2.5 * support + 1.3 * affinity - distance - 0.03 * len(between)
            score += 0.7 * bool(_OPEN_ENDED.intersection(s.lowered[max(phrase.first - 1, 0) : phrase.start + 1]))
            score -= 0.8 * bool(re.search("[BMV]|[NS]E[DAJNS]", between)) + 0.6 * ("," in between or "C" in between)
            score += 0.6 * (stop == cue and number == 0)
            score -= 4.0 * (english().singular(s.lowered[phrase.head]) in _NO_CLASS)
            score -= form.is_doubtful * (1.9 + 0.7 * bool(between))
            if score > best_score:
                best, best_score = phrase, score
        distance += 0.6 if number is not None else 0.35
    return _coordinated(s, best) if best and s.tag(best.stop) != "C" else best


def _number(s: Sentence, phrase: Phrase, form: Form, supported: bool, names: float, adjacent: bool) -> float | None:
    """The plural-class rule: None if the phrase cannot be a class, else how much its number speaks for it."""
    tag, opener = s.tags[phrase.head], s.lowered[phrase.first]
    owner = s.ending.get(phrase.first - 1)
    if tag == "S" or not form.needs_plural or (owner and s.tags[owner.head] == "S" and inside(s, owner) == phrase):
        return 0
    if tag == "L":
        return -0.9
    if tag != "N":
        return None
    if s.lowered[phrase.head] in _MASS and (supported or not names):
        return -0.4
    # "A condition such as asthma" speaks of any member of a class, as a plural does.
    if opener in ("a", "an", "another", "any") and form.takes_indefinite and (supported or adjacent):
        return -0.6
    if form.takes_indefinite and supported and adjacent and phrase.first == phrase.start < phrase.head and not names:
        return -0.6  # "infectious disease such as measles"
    return None


def _subject(s: Sentence, cue: int) -> Phrase | None:
    """For "C include E": the plural that the clause opens with."""
    start = max(s.tags.rfind(mark, 0, cue) for mark in ",;:W") + 1
    phrase = s.beginning.get(start)
    if not phrase or re.search("B|(?<!T)V", s.tags[phrase.stop : cue]):
        return None
    chosen = _coordinated(s, inside(s, phrase))
    return (
        chosen if s.tags[phrase.head] == "S" and english().singular(s.lowered[chosen.head]) not in _NO_CLASS else None
    )


def classes_of(s: Sentence, phrase: Phrase, as_class: bool = False) -> Classes:
    words = english()
    whole = words.classes(s.spell(phrase, as_class).lower())
    return whole if whole.senses or s.is_name(phrase) else words.classes(words.singular(s.lowered[phrase.head]))


def _support(candidate: Classes, examples: list[Classes], names: float) -> tuple[float, float]:
    """How far WordNet has the examples under the candidate, and how far they are at least of its kind."""
    known = [example for example in examples if example.senses]
    if not candidate.senses:
        return 0, 0.3
    if not known:
        return 0, 0.7 * bool(candidate.kinds & _NAMED_KINDS) if names else 0.3
    below = sum(not candidate.senses.isdisjoint(example.above) for example in known)
    alike = sum(bool(candidate.kinds & example.kinds) for example in known)
    return (0.5 + 0.5 * below / len(known)) * bool(below), alike / len(known)
