"""Lexical patterns, which are data: the packaged ones, and any that a user adds."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from gpu_transit.errors import InputError
from gpu_transit.extraction.tokeniser import tokenise
from gpu_transit.files.settings import read_yaml
from gpu_transit.taxonomy.columns import SYNONYM_COLUMNS

PatternSource = str | PathLike[str] | Sequence[Mapping[str, Any]]

RESERVED = (
    "hyponym",
    "hypernym",
    "count",
    "left",
    "right",
    "determiner_share",
    *SYNONYM_COLUMNS,
    "proper",
    "sentence",
    "inferred",
    "via",
    "relation",
    "rel",
    "predicate",
)
"""Columns that the output has anyway, or that mean something when it is read again."""
_DEFAULT_FLAGS = {"list": True, "plural": True, "doubtful": False, "indefinite": False, "verb": False, "names": False}
_PACKAGED = Path(__file__).with_name("data") / "patterns.yaml"
_COLUMN_NAME = re.compile(r"[a-z][a-z0-9_]*")
_CLASS = "C"
_HYPONYM = "E"
# Brackets and quotation marks are gone by the time cues are looked for, and the others end a sentence.
_UNUSABLE_MARKS = frozenset("(\"“”‘'’.!?。！？")


class Form(NamedTuple):
    """One wording of a pattern."""

    name: str
    cue: tuple[str, ...]
    """The tokens between the two phrases, in lower case."""
    wording: tuple[str, ...]
    """The same as they were written, split at spaces."""
    opener: str | None
    """A word before the class, in lower case, as in "such C as E"."""
    is_left: bool
    """Whether the hyponym stands to the left of the class."""
    takes_list: bool
    needs_plural: bool
    is_doubtful: bool
    """Whether the cue often means something else, so that the two phrases must be adjacent and alike."""
    takes_indefinite: bool
    """Whether "a C" will do for a plural."""
    is_verb: bool
    """Whether the cue is a verb, whose subject is the class."""
    needs_name: bool
    """Whether the cue must follow a name: "Curie was a chemist" lasts, and "the plan was a failure" does not."""


class Patterns:
    """The packaged forms and a user's."""

    def __init__(self, added: PatternSource | None = None) -> None:
        packaged = {_identity(form): form for form in _read_forms(_PACKAGED)}
        forms = dict(packaged)
        if added:
            forms.update({_identity(form): form for form in _read_forms(added)})
        self.forms = list(forms.values())

        # A word serves one cue in a reading of the text, so a form that competes for words gets a reading of its own.
        self.readings = [self.forms[: len(packaged)]]
        for form in self.forms[len(packaged) :]:
            self._first_reading_open_to(form).append(form)

    def _first_reading_open_to(self, form: Form) -> list[Form]:
        for reading in self.readings:
            if not any(_can_hide(form, other) or _can_hide(other, form) for other in reading):
                return reading
        self.readings.append([])
        return self.readings[-1]


def _identity(form: Form) -> tuple[str, str | None, tuple[str, ...], bool]:
    """A form that is given again under the same name replaces the earlier one, and so sets its flags."""
    return form.name, form.opener, form.cue, form.is_left


def _can_hide(form: Form, other: Form) -> bool:
    """Whether `form` uses a word with which the other's opener or cue starts."""
    words = {form.opener, *form.cue} - {None}
    return other.opener in words or other.cue[0] in words


def _read_forms(patterns: PatternSource) -> list[Form]:
    entries: Any = patterns
    source = "patterns"
    if isinstance(patterns, str | PathLike):
        entries = read_yaml(patterns)
        source = str(patterns)
    if isinstance(entries, Mapping):
        entries = entries.get("patterns")
    if not isinstance(entries, list | tuple):
        raise InputError(f"{source} must be a list of patterns, such as `- {{name: namely, forms: [C namely E]}}`.")
    return [form for entry in entries for form in _parse_pattern(entry, source)]


def _parse_pattern(entry: Any, source: str) -> list[Form]:
    required = {"name", "forms"}
    if not isinstance(entry, Mapping) or not required <= entry.keys() <= {*required, *_DEFAULT_FLAGS}:
        raise InputError(
            f"{source}: {entry!r} is not a pattern. Give name and forms, and perhaps {', '.join(_DEFAULT_FLAGS)}."
        )
    name = str(entry["name"])
    if not _COLUMN_NAME.fullmatch(name) or name in RESERVED:
        raise InputError(f"{source}: {name!r} cannot name a pattern's column. Use other lower-case letters and _.")
    flags = {flag: entry.get(flag, default) for flag, default in _DEFAULT_FLAGS.items()}
    for flag, value in flags.items():
        if value not in (True, False):
            raise InputError(f"{source}: in the pattern {name!r}, {flag} must be true or false, not {value!r}.")
    texts = entry["forms"] if isinstance(entry["forms"], list | tuple) else [entry["forms"]]
    if not texts:
        raise InputError(f"{source}: the pattern {name!r} has no forms. Give one, such as `C namely E`.")
    return [_parse_form(str(text), name, flags, source) for text in texts]


def _parse_form(text: str, name: str, flags: dict[str, bool], source: str) -> Form:
    def refusal(advice: str) -> InputError:
        return InputError(f"{source}: {text!r} is not a form. {advice}")

    words = text.split()
    bare_words = [word.removesuffix(",") for word in words]
    if bare_words.count(_CLASS) != 1 or bare_words.count(_HYPONYM) != 1:
        raise refusal(
            "It needs one C for the class and one E for the example, each a word by itself, as in `C namely E`. "
            "In a YAML list, put a form with commas in quotes."
        )
    class_at = bare_words.index(_CLASS)
    hyponym_at = bare_words.index(_HYPONYM)
    first, last = sorted((class_at, hyponym_at))
    is_left = hyponym_at < class_at
    if last != len(words) - 1:
        raise refusal("It must end with C or E.")
    if first > 1 or (first == 1 and (is_left or not words[0].isalpha())):
        raise refusal("It must start with C or E, or with one word and then C, as in `such C as E`.")

    between = " ".join(words[first + 1 : last]).strip(", ")  # a comma beside either phrase is always allowed
    if not between:
        raise refusal("Put at least one word between C and E, as in `C namely E`.")
    tokens, _ = tokenise(between, 0, len(between))
    for token in tokens:
        if token in _UNUSABLE_MARKS:
            raise refusal(f"The words between C and E cannot be matched with {token!r} among them. Leave it out.")
    return Form(
        name=name,
        cue=tuple(token.lower() for token in tokens),
        wording=tuple(between.split()),
        opener=words[0].lower() if first else None,
        is_left=is_left,
        takes_list=bool(flags["list"]),
        needs_plural=bool(flags["plural"]),
        is_doubtful=bool(flags["doubtful"]),
        takes_indefinite=bool(flags["indefinite"]),
        is_verb=bool(flags["verb"]),
        needs_name=bool(flags["names"]),
    )
