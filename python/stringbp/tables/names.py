"""Column names: the features in them, and when two of them mean the same."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache, partial

# A cell with several of these, as in "ADJ;DEF;N", belongs to the one that is listed first.
_PARTS_OF_SPEECH = (
    *("V", "N", "PROPN", "ADJ", "PRO", "ADV", "NUM", "DET", "ART", "CLF"),
    *("AUX", "ADP", "COMP", "CONJ", "PART", "INTJ"),
)
_TAG = re.compile(r"(?:\((?:[^()]|\([^()]*\))*\)|[^;])+")  # "PSS(1;SG)" is one tag.
_NESTED_TAG = re.compile(r"([^()]*)\(([^()]*)\)")
_TAG_SPELLING = re.compile(r"[\w.+/:,;(){}*=-]+", re.ASCII)
_HEADER_WORD = re.compile(r"[^\s.;_,:/|+()-]+")


def tags_of(features: str) -> tuple[str, ...]:
    """Splits UniMorph features into upper-case tags, in a fixed order, part of speech first."""
    if "=" in features and ";" not in features:  # As in "pos=V,tense=PST".
        features = features.replace(",", ";")
    tags = (_with_sorted_parts(tag.strip().upper()) for tag in _TAG.findall(features))
    return tuple(sorted(filter(None, tags), key=lambda tag: (not part_of_speech([tag]), tag)))


def _with_sorted_parts(tag: str) -> str:
    if not (nested := _NESTED_TAG.fullmatch(tag)):
        return tag
    parts = sorted(part.strip() for part in re.split("[;,]", nested[2]))
    return f"{nested[1]}({(';' if ';' in tag else ',').join(parts)})"


def part_of_speech(tags: Iterable[str]) -> str:
    """Returns the part of speech among `tags`, or "". A participle, `V.PTCP`, is a verb."""
    heads = {tag.removeprefix("POS=").partition(".")[0] for tag in tags}
    return next((part for part in _PARTS_OF_SPEECH if part in heads), "")


@lru_cache(4096)
def looks_like_features(text: str) -> bool:
    tags = tags_of(text)
    if not all(map(_TAG_SPELLING.fullmatch, tags)):
        return False
    return sum((len(tags) > 1, text.isupper(), bool(part_of_speech(tags)))) >= 2


def words_of(header: str) -> tuple[str, ...]:
    return tuple(_HEADER_WORD.findall(header))


nfc: Callable[[str], str] = partial(unicodedata.normalize, "NFC")


class Names:
    """Finds names despite letter case, spacing, Unicode form and the order of features."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        self._loose: dict[tuple[str, ...], list[str]] = defaultdict(list)

    def find(self, name: str) -> str | None:
        """Returns the one known name that `name` stands for, if there is one."""
        if name in self._exact:
            return name
        if not self._loose:
            for known in self._exact:
                self._loose[loosely(known)].append(known)
        matches = self._loose.get(loosely(name), [])
        return matches[0] if len(matches) == 1 else None


def loosely(name: str) -> tuple[str, ...]:
    """What all the spellings of a name have in common."""
    return tuple(tag.replace(",", ";") for tag in tags_of(" ".join(nfc(name).split())))


def listed(names: Iterable[str], most: int = 12, count: int | None = None) -> str:
    """Returns the first of many names, for a message. Give their `count` if some are left out."""
    names = list(names)
    more = (count or len(names)) - len(names[:most])
    rest = f" and {more:,} more" if more else ""
    return ", ".join(repr(name) if "," in name else name for name in names[:most]) + rest
