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
_FEW_HOMONYMS, _HOMONYM_RATE = 2, 0.05
"""With more homonyms, a wide table's first column holds no lemmas, but perhaps a language."""


class Word(NamedTuple):
    forms: Mapping[str, tuple[str, ...]]
    categories: Mapping[str, str]
    id: str = ""


@dataclass(frozen=True)
class KnownWords:
    """The words that a model learned from, as they were written. The default knows none.

    Attributes:
        key_column: The column whose form names a word, None if the rows' ids do; or "".
        has_variants: Whether rows with one key that differ in a cell give its alternatives, as in
            layouts with a form a line. Otherwise they are homonyms.
        words: Those that have each key.
    """

    key_column: str | None = None
    has_variants: bool = False
    words: Mapping[str, Sequence[Word]] = field(default_factory=dict)
    has_ids: bool = False

    @classmethod
    def learn(cls, tables: Sequence[Table]) -> tuple["KnownWords", list[Row], list[list[int]]]:
        """Also returns a row for each word, in order of appearance, and the rows that went into it.

        Those are numbered through all the tables.
        """
        first, rows = tables[0], [row for table in tables for row in table.rows]
        sources = [number for number, table in enumerate(tables) for _ in table.rows]
        has_variants, has_ids = all(table.has_variants for table in tables), bool(first.id)
        column = first.columns[0]
        has_lemmas = first.layout != "long" and all(column in row.forms for row in rows)
        known = cls(column if has_lemmas or not has_ids else None, has_variants, has_ids=has_ids)
        groups = known._groups(rows, sources)
        if known.key_column and not has_variants:
            keys = [key for row, _ in groups if (key := known._key(row))]
            if len(keys) - len(set(keys)) > _FEW_HOMONYMS + _HOMONYM_RATE * len(keys):
                known = replace(known, key_column=None if has_ids else "")
                groups = known._groups(rows, sources)
        words = defaultdict(list)
        for row, members in groups:
            key, own_id = known._key(row), rows[min(members)].key * has_ids
            if row.categories or (key and (has_ids or row.forms.keys() - {known.key_column})):
                words[key].append(Word(row.forms, row.categories, own_id))
        joined = [row for row, _ in groups]
        return replace(known, words=dict(words)), joined, [members for _, members in groups]

    def _groups(self, rows: Sequence[Row], sources: Sequence[int]) -> list[tuple[Row, list[int]]]:
        by_key = defaultdict(list)
        for index, row in enumerate(rows):
            by_key[self._key(row)].append(index)
        groups = (g for key, each in by_key.items() for g in self._group(key, each, rows, sources))
        return sorted(groups, key=lambda group: min(group[1]))

    def extend(self, row: Row) -> Row:
        """The row with the known forms of its word. The holes that those fill are holes no more."""
        key = self._key(row)
        words = self.words.get(key, ())
        if not (key and 0 < len(words) <= _MAX_HOMONYMS):
            return row
        words = [word for word in words if word.id == row.key] or words
        matches = [word for word in words if self._is_same_word(row, word)]
        if len(matches) != 1:
            return row
        forms, categories, _ = matches[0]
        absent = {column: each for column, each in forms.items() if column not in row.forms}
        return _joined(row, absent, (), categories)

    def _key(self, row: Row) -> str:
        if self.key_column is None:
            return f"{row.key}\t{row.meaning}" if row.key and row.meaning else row.key
        return nfc(row.forms.get(self.key_column, ("",))[0])

    def _group(
        self, key: str, indices: list[int], rows: Sequence[Row], sources: Sequence[int]
    ) -> list[tuple[Row, list[int]]]:
        """Joins each row, fullest first, to the one word that it fits, if there is just one.

        `sources` has the number of each row's table. Within one, other ids mean other words.
        """
        if len(indices) == 1 or not key:
            return [(rows[index], [index]) for index in indices]
        groups: list[tuple[Row, list[int]]] = []
        for index in sorted(indices, key=lambda index: -len(rows[index].forms)):
            row, fitting = rows[index], []
            for place, (word, members) in enumerate(groups if len(groups) <= _MAX_HOMONYMS else ()):
                ids = (rows[m].key for m in members if sources[m] == sources[index])
                is_apart = self.has_ids and next(ids, row.key) != row.key
                if not is_apart and self._is_same_word(row, word):
                    fitting.append(place)
            if len(fitting) == 1:
                word, members = groups[fitting[0]]
                members.append(index)
                groups[fitting[0]] = _joined(word, row.forms, row.holes, row.categories), members
            else:
                groups.append((row, [index]))
        return groups

    def _is_same_word(self, row: Row, word: Row | Word) -> bool:
        if any(word.categories.get(name, own) != own for name, own in row.categories.items()):
            return False
        agreements = [
            not {*map(nfc, row.forms[column])}.isdisjoint(map(nfc, word.forms[column]))
            for column in row.forms.keys() & word.forms.keys()
        ]
        # An id such as 17 may be a serial number, which another file gives to another word.
        is_number = row.key.isdigit() if self.has_variants else any(map(str.isdigit, row.key))
        if self.key_column is None and is_number and not row.meaning:
            return bool(agreements) and all(agreements)
        if not (self.has_variants or all(agreements)):
            return False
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
    left = tuple(hole for hole in holes if hole not in forms)
    unknown = tuple(name for name in row.unknown_categories if name not in categories)
    return replace(row, forms=forms, holes=left, categories=categories, unknown_categories=unknown)
