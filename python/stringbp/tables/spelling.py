"""From forms to the symbols that a model sees, and back to the user's own code points.

Models see NFC, so that a letter is the same symbol however it was typed, but with Korean syllables
split into their sounds. A *letter* here is a base character with its combining marks: the unit that
can be spelled in several ways.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from stringbp.tables.names import nfc
from stringbp.tables.row import Row

Symbols = str | tuple[str, ...]

_HANGUL = re.compile("[가-힣]+")


def symbols_of(form: str, segmented: bool) -> Symbols:
    text = nfc(form)
    if segmented:
        return tuple(text.split())
    return text if text.isascii() else _HANGUL.sub(lambda syllables: _nfd(syllables[0]), text)


def look_segmented(forms: Sequence[str], most_letters: float = 1.8) -> bool:
    """Whether forms have several tokens each, of fewer than `most_letters` letters on average."""
    tokens = [token for form in forms for token in form.split()]
    if not len(tokens) >= 2 * len(forms) > 0:
        return False
    text = _nfd("".join(tokens))
    letters = sum(unicodedata.category(c) not in ("Mn", "Lm", "Nd", "No", "Sk") for c in text)
    return letters < most_letters * len(tokens)


@dataclass(frozen=True)
class Spelling:
    """How the training tables spell their letters.

    Attributes:
        segmented: The columns whose symbols are separated by spaces.
        decomposed: Whether a letter is written in NFD, not NFC, where nothing below says otherwise.
        letters: The usual spelling of letters, by their NFD, where it breaks that rule.
        column_letters: The same for each column, where it differs from that of all columns.
    """

    segmented: frozenset[str]
    decomposed: bool
    letters: Mapping[str, str]
    column_letters: Mapping[str, Mapping[str, str]]

    @classmethod
    def of(cls, rows: Iterable[Row], segmented: Iterable[str]) -> "Spelling":
        forms: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            for column, alternatives in row.forms.items():
                forms[column] += alternatives
        texts = {column: "\n".join(column_forms) for column, column_forms in forms.items()}
        if all(map(_is_nfc, texts.values())):
            return cls(frozenset(segmented), False, {}, {})

        counts = {column: Counter(_letters(text)) for column, text in texts.items()}
        total: Counter[str] = Counter()
        for column_counts in counts.values():
            total.update(column_counts)
        decomposed = sum(n * ((s == _nfd(s)) - _is_nfc(s)) for s, n in total.items()) > 0
        usual = _commonest_spellings(total)
        letters = {key: s for key, s in usual.items() if s != (key if decomposed else nfc(key))}
        column_letters = {}
        for column, column_counts in counts.items():
            spellings = _commonest_spellings(column_counts)
            if unusual := {key: s for key, s in spellings.items() if s != usual[key]}:
                column_letters[column] = unusual
        return cls(frozenset(segmented), decomposed, letters, column_letters)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"segmented": sorted(self.segmented)}

    def symbols(self, column: str, form: str) -> Symbols:
        """Returns a form's symbols: as a string, or as tokens if its column is segmented."""
        return symbols_of(form, column in self.segmented)

    def spell(self, column: str, symbols: Sequence[str], sources: Iterable[str]) -> str:
        """Returns the form to write for `symbols`.

        Stretches that occur in `sources`, the row's own forms, keep the code points that they have
        there. The rest is spelled as in training.
        """
        text = (" " if column in self.segmented else "").join(symbols)
        source = "\n".join(sources)
        own_letters = self.column_letters.get(column, {})
        if not (self.decomposed or self.letters or own_letters) and _is_nfc(source):
            return nfc(text)

        keys = _letters(_nfd(text))
        source_letters = _letters(source)
        source_keys = [_nfd(letter) for letter in source_letters]
        spelled: list[str] = []
        while rest := keys[len(spelled) :]:
            if copied := source_letters[_longest_prefix(rest, source_keys)]:
                spelled += copied
            else:
                key = rest[0]
                by_rule = key if self.decomposed else nfc(key)
                spelled.append(own_letters.get(key) or self.letters.get(key, by_rule))
        return "".join(spelled)


def _longest_prefix(wanted: list[str], source: list[str]) -> slice:
    """Finds the longest start of `wanted` in `source`."""
    found = list(range(len(source)))
    best = slice(0)
    for offset, letter in enumerate(wanted):
        found = [i for i in found if i + offset < len(source) and source[i + offset] == letter]
        if not found:
            break
        best = slice(found[0], found[0] + offset + 1)
    return best


def _commonest_spellings(counts: Counter[str]) -> dict[str, str]:
    return {_nfd(letter): letter for letter, _ in reversed(counts.most_common())}


def _letters(text: str) -> list[str]:
    return _letter_pattern().findall(text)


@cache
def _letter_pattern() -> re.Pattern[str]:
    marks = "".join(c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    hangul_vowels_and_finals = "\u1160-\u11ff"
    return re.compile(f"\n|.[{marks}{hangul_vowels_and_finals}]*")


def _nfd(text: str) -> str:
    return unicodedata.normalize("NFD", text)


def _is_nfc(text: str) -> bool:
    return unicodedata.is_normalized("NFC", text)
