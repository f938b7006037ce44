"""The phonetic features of IPA symbols.

Sounds are looked up in the Cross-Linguistic Transcription Systems (CLTS), of which `linse` carries
a copy, and `soundvectors` (Rubehn et al. 2024) turns their descriptions into distinctive features.
Neither has dependencies, and both are imported on first use.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

# Marks of stress and pitch, which CLTS does not count as part of a sound.
_PROSODY = {"ˈ": "primary-stress", "ˌ": "secondary-stress"} | dict.fromkeys(
    "\u0300\u0301\u0302\u0304\u030c", "accented"
)
_DIACRITIC_CATEGORIES = {"Mn", "Lm", "Sk"}
# CLTS reads these as stand-ins for IPA letters, but they more often mean something else.
_NOT_IPA = re.compile(r"[A-Z0-9!/ØŁⱮ]|^ˀ$|(?![βθχ])[Ͱ-Ͽ]")


@lru_cache(maxsize=1 << 16)
def features(symbol: str) -> tuple[str, ...]:
    """The sorted names of the features that hold of a character or token; none unless it is IPA.

    The names are the words of the sound's description, such as `voiced`, `velar` and `consonant`,
    and its positive distinctive features, such as `+dorsal`. A diphthong or cluster is described by
    its first part, and by the words of its last part after `to-`. A diacritic on its own has
    `diacritic` and whatever it adds to a letter. `a/b`, in EDICTOR's notation, is the sound `b`.
    """
    text = unicodedata.normalize("NFD", symbol).rpartition("/")[2]
    sounds: list[str] = []
    names: set[str] = set()
    while text:
        length = next((n for n in range(len(text), 0, -1) if text[:n] in _descriptions()), 0)
        if length:
            sounds.append(_descriptions()[text[:length]])
        elif unicodedata.category(text[0]) in _DIACRITIC_CATEGORIES:
            names |= _added_by(text[0])
        else:
            return ()
        text = text[length or 1 :]
    if not sounds:
        return tuple(sorted({"diacritic", *names})) if names else ()
    names |= _of_sound(sounds[0])
    if len(sounds) > 1 and "tone" not in names:
        names.add("diphthong" if "vowel" in names else "cluster")
        names |= _as_last_part(sounds[-1].rpartition(" to ")[2])
    return tuple(sorted(names))


@cache
def _of_sound(description: str) -> frozenset[str]:
    first, _, last = description.removeprefix("from ").partition(" to ")
    names = set(first.split())
    if last:
        kind = last.split()[-1]
        names |= {kind, "vowel" if kind == "diphthong" else "consonant", *_as_last_part(last)}
    distinctive = _sound_vectors()[description].as_set()
    return frozenset(names.union(name for name in distinctive if name.startswith("+")))


def _as_last_part(description: str) -> set[str]:
    return {f"to-{word}" for word in description.split()[:-1]}  # The last word is its kind.


@cache
def _added_by(diacritic: str) -> frozenset[str]:
    """The features that a diacritic gives the first of a few plain letters that can carry it."""
    if diacritic in _PROSODY:
        return frozenset([_PROSODY[diacritic]])
    known = _descriptions()
    for letter in "ant" if unicodedata.combining(diacritic) else "ta":
        if marked := known.get(letter + diacritic):
            return _of_sound(marked) - _of_sound(known[letter])
    return frozenset()


@cache
def _descriptions() -> dict[str, str]:
    """Each sound's description, such as "voiced velar stop consonant", by its NFD spelling."""
    from linse.util import get_CLTS

    return {
        unicodedata.normalize("NFD", spelling): description
        for spelling, description in get_CLTS()[1].items()
        if not _NOT_IPA.search(spelling)
    }


@cache
def _sound_vectors() -> Any:
    from soundvectors import SoundVectors

    return SoundVectors()
