"""Joins the rows that stand for one word, wherever they are, and remembers each word's forms."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from stringbp.tables.names import nfc, part_of_speech, tags_of
from stringbp.tables.row import Row
from stringbp.tables.table import Table

_MAX_HOMONYMS = 16
"""More rows than this with one key show that it names no word, so they are left apart."""


class Word(NamedTuple):
    forms: Mapping[str, tuple[str, ...]]
    categories: Mapping[str, str]


@dataclass(frozen=True)
class KnownWords:
    """The words that a model learned from, as they were written. The default knows none.

    Attributes:
        key_column: The column whose form names a word, or None if the rows' ids do.
        has_variants: Whether rows with one key that differ in a cell give its alternatives, as in
            layouts with a form a line. Otherwise they are homonyms.
        words: Those that have each key.
    """

    key_column: str | None = None
    has_variants: bool = False
    words: Mapping[str, Sequence[Word]] = field(default_factory=dict)

    @classmethod
    def learn(cls, tables: Sequence[Table]) -> tuple["KnownWords", list[Row], list[list[int]]]:
        """Also returns a row for each word, in order of appearance, and the rows that went into it.

        Those are numbered through all the tables.
        """
        first = tables[0]
        known = cls(
            None if first.id else first.columns[0], all(table.has_variants for table in tables)
        )
        rows = [row for table in tables for row in table.rows]
        by_key = defaultdict(list)
        for index, row in enumerate(rows):
            by_key[known._key(row)].append(index)
        groups = [
            group for key, indices in by_key.items() for group in known._group(key, indices, rows)
        ]
        groups.sort(key=lambda group: min(group[1]))
        words = defaultdict(list)
        for row, _ in groups:
            if (key := known._key(row)) and row.forms.keys() - {known.key_column}:
                words[key].append(Word(row.forms, row.categories))
        joined = [row for row, _ in groups]
        return replace(known, words=dict(words)), joined, [members for _, members in groups]

    def extend(self, row: Row) -> Row:
        """The row with the known forms of its word. The holes that those fill are holes no more."""
        key = self._key(row)
        words = self.words.get(key, ())
        if len(words) > _MAX_HOMONYMS:
            return row
        matches = [word for word in words if self._is_same_word(key, row, word)]
        if len(matches) != 1:
            return row
        forms, categories = matches[0]
        absent = {column: each for column, each in forms.items() if column not in row.forms}
        return _joined(row, absent, (), categories)

    def _key(self, row: Row) -> str:
        if self.key_column is None:
            return row.key
        return nfc(row.forms.get(self.key_column, ("",))[0])

    def _group(
        self, key: str, indices: list[int], rows: Sequence[Row]
    ) -> list[tuple[Row, list[int]]]:
        """Joins each row, fullest first, to the one word that it fits, if there is just one."""
        if len(indices) == 1 or not key:
            return [(rows[index], [index]) for index in indices]
        groups: list[tuple[Row, list[int]]] = []
        for index in sorted(indices, key=lambda index: -len(rows[index].forms)):
            row, rivals = rows[index], groups if len(groups) <= _MAX_HOMONYMS else ()
            fitting = [
                n for n, (word, _) in enumerate(rivals) if self._is_same_word(key, row, word)
            ]
            if len(fitting) == 1:
                word, members = groups[fitting[0]]
                members.append(index)
                groups[fitting[0]] = _joined(word, row.forms, row.holes, row.categories), members
            else:
                groups.append((row, [index]))
        return groups

    def _is_same_word(self, key: str, row: Row, word: Row | Word) -> bool:
        if any(word.categories.get(name, own) != own for name, own in row.categories.items()):
            return False
        agreements = [
            not {*map(nfc, row.forms[column])}.isdisjoint(map(nfc, word.forms[column]))
            for column in row.forms.keys() & word.forms.keys()
        ]
        # An id such as 17 may be a serial number, which another file gives to another word.
        if self.key_column is None and any(map(str.isdigit, key)):
            return bool(agreements) and all(agreements)
        if not self.has_variants:
            return all(agreements)
        own = _part_of_speech([*row.forms, *row.holes])
        other = _part_of_speech([*word.forms, *(word.holes if isinstance(word, Row) else ())])
        return own == other or not (own and other)


def _part_of_speech(columns: Iterable[str]) -> str:
    return next(filter(None, map(_part_of_column, columns)), "")


@lru_cache(1 << 16)
def _part_of_column(column: str) -> str:
    return part_of_speech(tags_of(column))


def _joined(
    row: Row,
    more_forms: Mapping[str, tuple[str, ...]],
    more_holes: Sequence[str],
    categories: Mapping[str, str],
) -> Row:
    forms = dict(row.forms)
    for column, alternatives in more_forms.items():
        own = forms.get(column, ())
        forms[column] = (*own, *(form for form in alternatives if nfc(form) not in map(nfc, own)))
    categories = {**categories, **row.categories}
    holes = dict.fromkeys((*row.holes, *more_holes))
    left = tuple(hole for hole in holes if hole not in forms and hole not in categories)
    return replace(row, forms=forms, holes=left, categories=categories)
