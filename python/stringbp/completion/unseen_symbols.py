"""What to do with symbols that training never showed, in a row's forms and in its answers."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from stringbp.automata import Text
from stringbp.tables.names import nfc
from stringbp.tables.row import Row
from stringbp.tables.spelling import symbols_of

_RARE, _RARER_BY = 10, 20
_BASE_LETTER = 0.5
"""The probability that a letter behaves like the same letter without its accents."""


@dataclass(frozen=True)
class SharedAlphabet:
    """Columns that are written with much the same symbols, so that they can copy from each other.

    Attributes:
        symbols: Those of the training rows with two forms or more.
        rare: Those of them that are rare, and far more common in the other case.
    """

    columns: Sequence[str]
    is_segmented: bool
    symbols: Sequence[str]
    rare: Sequence[str]

    @cached_property
    def known(self) -> frozenset[str]:
        return frozenset([*self.symbols, " "])

    @cached_property
    def familiar(self) -> frozenset[str]:
        return self.known.difference(self.rare)

    def are_familiar(self, forms: Iterable[str]) -> bool:
        return self.familiar.issuperset(symbols_of(" ".join(forms), self.is_segmented))


def shared_alphabets(rows: Iterable[Row], segmented: Collection[str]) -> list[SharedAlphabet]:
    """Each column, largest alphabet first, joins the first group that has half of its symbols."""
    forms: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        for column, alternatives in row.forms.items() if len(row.forms) > 1 else ():
            forms[column] += alternatives
    counts = {c: Counter(symbols_of(" ".join(each), c in segmented)) for c, each in forms.items()}
    groups: list[tuple[list[str], Counter[str]]] = []
    for column in sorted(counts, key=lambda column: -len(counts[column])):
        own = counts[column].keys() - {" "}
        for columns, total in groups:
            is_alike = (columns[0] in segmented) == (column in segmented)
            if is_alike and len(own & total.keys()) >= len(own) / 2:
                columns.append(column)
                total.update(counts[column])
                break
        else:
            groups.append(([column], counts[column]))
    return [
        SharedAlphabet(
            columns,
            columns[0] in segmented,
            sorted(total),
            sorted(
                s for s, n in total.items() if n < _RARE and total[s.swapcase()] > _RARER_BY * n
            ),
        )
        for columns, total in groups
    ]


class _Change(NamedTuple):
    """A form before and after backing off, in NFC; and the symbols for which nothing was found."""

    before: str
    after: str
    base_letters: int
    unseen: list[str]
    length: int


@dataclass(slots=True)
class BackedOff:
    """A row whose unseen symbols are replaced by ones that the model knows, where possible."""

    row: Row
    _alphabets: Mapping[str, SharedAlphabet]
    _changes: Mapping[str, _Change]

    @classmethod
    def of(cls, row: Row, alphabets: Mapping[str, SharedAlphabet]) -> "BackedOff":
        """A form that no hole may copy backs off to the other case, then to the base letter, and
        loses what is still unseen. One that a hole may copy only changes case, which is undone.
        """
        forms, changes = {}, {}
        for column, alternatives in row.forms.items():
            forms[column] = alternatives
            if (own := alphabets.get(column)) is None or own.are_familiar(alternatives):
                continue
            is_copied = any(alphabets.get(hole, own) is own for hole in row.holes)
            changed = [_back_off(nfc(form), own, is_copied) for form in alternatives]
            changes[column] = min(changed, key=lambda change: len(change.unseen))
            forms[column] = tuple(c.after for c in changed if c.after.strip())
            if all(change.after == change.before for change in changed):
                forms[column] = alternatives
        if not changes:
            return cls(row, alphabets, changes)
        return cls(replace(row, forms={c: f for c, f in forms.items() if f}), alphabets, changes)

    @property
    def unseen(self) -> list[str]:
        return [symbol for change in self._changes.values() for symbol in change.unseen]

    @property
    def is_exact(self) -> bool:
        """Whether nothing but the case of letters has changed."""
        return not any(change.unseen or change.base_letters for change in self._changes.values())

    def test_for(self, hole: str, also: Iterable[str] = ()) -> Callable[[Text], bool]:
        """Tells whether a string can be an answer: it has no symbol from another alphabet, unless
        that is `also` allowed.
        """
        own = self._alphabets.get(hole)
        if own is None or len(own.columns) == len(self._alphabets):
            return _has_letters
        allowed = own.known.union(
            also,
            *(
                symbols_of(form, own.is_segmented)
                for column, forms in self.row.forms.items()
                if self._alphabets.get(column, own) is own
                for form in forms
            ),
        )
        return lambda text: allowed.issuperset(text) and _has_letters(text)

    def recased(self, hole: str, answer: str) -> str:
        """The answer in the case of the form that it may have been copied from."""
        for source, change in self._changes.items():
            own = self._alphabets.get(hole)
            if own in (None, self._alphabets[source]) and change.before != change.after:
                return _in_case_of(change, nfc(answer))
        return answer

    def trust(self, hole: str, without: str | None = None) -> float:
        """The factor by which unseen symbols lower the probabilities of a hole's answers.

        The row's best source counts, other than the column `without`.
        """
        if not self._changes:
            return 1.0
        sources = self.row.forms.keys() - {without}
        return max((self._trust(source, hole) for source in sources), default=1.0)

    def _trust(self, source: str, hole: str) -> float:
        if (change := self._changes.get(source)) is None:
            return 1.0
        unseen, target = len(change.unseen), self._alphabets.get(hole)
        if target is None or target is self._alphabets[source]:
            # Copying an unseen symbol is safe, until most of the form is unseen.
            return min(1.0, (2 * (change.length - unseen) + 1) / (change.length + 1))
        # What an unseen symbol becomes is a guess among the target's symbols.
        return _BASE_LETTER**change.base_letters * (1 / len(target.known)) ** unseen


def _has_letters(text: Text) -> bool:
    return bool((text if isinstance(text, str) else "".join(map(str, text))).strip())


def _back_off(form: str, alphabet: SharedAlphabet, is_copied: bool) -> _Change:
    def are_in(text: str, symbols: frozenset[str]) -> bool:
        return bool(text) and symbols.issuperset(symbols_of(text, alphabet.is_segmented))

    letters = form.split() if alphabet.is_segmented else [*form]
    kept, unseen, base_letters = [], [], 0
    for letter in letters:
        if are_in(letter, alphabet.known if is_copied else alphabet.familiar):
            kept.append(letter)
            continue
        cases = [c for c in _cases(letter) if len(c) == len(letter) or not is_copied]
        options = cases if is_copied else [*cases, *_cases(_base_letter(letter))]
        found = next((option for option in options if are_in(option, alphabet.familiar)), "")
        base_letters += bool(found) and found not in cases
        unseen += [] if found else [letter]
        kept.append(found or letter * is_copied)
    after = (" " * alphabet.is_segmented).join(filter(None, kept))
    return _Change(form, after, base_letters, unseen, len(letters))


def _cases(letter: str) -> Iterator[str]:
    yield from (letter.lower(), letter.upper(), letter.casefold())


def _base_letter(letter: str) -> str:
    base = "".join(c for c in unicodedata.normalize("NFKD", letter) if not unicodedata.combining(c))
    if len(base) == 1:  # A stroke or a hook, as in ø and ɗ, does not decompose.
        with suppress(KeyError, ValueError):
            return unicodedata.lookup(unicodedata.name(base).partition(" WITH ")[0])
    return base


def _in_case_of(change: _Change, answer: str) -> str:
    before, after = change.before, change.after
    if before == after.upper() and after.islower() and len(before) > 1:
        return answer.upper()
    if before == after.lower() and after.isupper():
        return answer.lower()
    if len(before) != len(after):
        return answer
    from rapidfuzz.distance import Levenshtein

    letters = [*answer]
    for edit in Levenshtein.opcodes(after, answer):
        sources, places = range(edit.src_start, edit.src_end), range(edit.dest_start, edit.dest_end)
        for source, place in zip(sources, places, strict=False):
            if before[source] != after[source]:
                letters[place] = letters[place].swapcase()
    return "".join(letters)
