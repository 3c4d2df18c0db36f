"""What is known of a term in words, and the forms of it that are compared."""

import re
from functools import lru_cache
from typing import NamedTuple

from gpu_transit.lexicon.english import english

_OPENING_WORDS = 12  # within which a definition may repeat its term
_GENUS_WORDS = 7
_LONGEST_DEFINITION = 1000  # characters that are read
_IS = re.compile(r"\b(?:is|are|was|were|refers? to|means|denotes)\b")
_FILLER = re.compile(
    r"^(?:\([^)]*\)|[\s,:;-]|(?:an?|the|any|one|some|various|several|numerous|of)\b"
    r"|(?:\w+ )?(?:type|kind|form|class|group|family|variety|member|genus|species|subclass|subtype)s? of\b)+"
)
_AFTER_GENUS = re.compile(
    r"[.;:(]|\b(?:that|which|who|whose|where|when|with|without|in|for|from|to|by|on|as|used|made|found|having"
    r"|\w+ed (?=by|with|in))\b"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ies|es|e|y|(?<!s)s)$")


class Entry(NamedTuple):
    name: str
    definition: str = ""
    synonyms: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """The name as it would be spoken: an index has "acids, amino" for amino acids."""
        front, comma, back = self.name.lower().partition(",")
        is_inverted = comma and not re.search(r"&|\b(?:and|or|und|et|y)\b", back)
        return " ".join((" ".join([*reversed(back.split(",")), front]) if is_inverted else self.name.lower()).split())

    @property
    def gloss(self) -> str:
        """The definition, less an opening such as "a poodle is"."""
        text = self.definition[:_LONGEST_DEFINITION].lower()
        verb = _IS.search(text)
        subject = stems(text[: verb.start()]) if verb else ()
        if verb and len(subject) <= _OPENING_WORDS and set(subject) & set(stems(self.name)):
            text = text[verb.end() :]
        return _FILLER.sub("", text)

    @property
    def genus(self) -> str:
        """The words that open the gloss, which name its class. Without one, the name's last word."""
        words = _AFTER_GENUS.split(self.gloss, maxsplit=1)[0].split()[:_GENUS_WORDS]
        return " ".join(words or self.title.split()[-1:])

    @property
    def meaning(self) -> str:
        return f"{self.title}: {self.gloss}" if self.gloss else self.title


def plain_name(name: str) -> str:
    """What is equal for two spellings of one name: no case, hyphens, possessives, plurals or "of"."""
    name = re.sub(r"(?i)^(.+?) of (?:the )?(.+)$", r"\2 \1", name)
    words = re.findall(r"[^\s/_,-]+", re.sub(r"\s*['’]\s*s?\b", "", name.lower()).replace("&", " and "))
    return "".join(map(english().singular, words)) if not any(map(str.isdigit, name)) else " ".join(words)


def stems(text: str) -> tuple[str, ...]:
    """Its words, so cut that a singular and its plural are mostly equal."""
    return tuple(map(_stem, re.findall(r"\w+", text.lower())))


@lru_cache(1 << 16)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)
