"""The `long` layout: a form a line, with fields that name its row and its column."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from functools import cache
from itertools import repeat
from typing import NamedTuple, Self

from stringbp.errors import InputError
from stringbp.tables.conventions import UNKNOWN
from stringbp.tables.io.layout import Layout, note_skipped_lines
from stringbp.tables.io.sheet import Place, Sheet
from stringbp.tables.io.wide import find_header, read_header
from stringbp.tables.names import Names, listed, looks_like_features, nfc, tags_of, words_of
from stringbp.tables.spelling import look_segmented

# The usual names of the fields in Paralex, LingPy and CLDF, best first.
_COGNATE_SETS = ("cogids", "cogid", "cognateset_id", "cognacy")
_MEANINGS = ("concept", "parameter_id", "concept_id")
_LEXEMES = ("lexeme", "lemma")
_LANGUAGES = ("doculect", "language_id", "language", "taxon", "taxa")
_CELLS = ("cell", "features", "tags", "msd")
_TOKENS = ("tokens", "segments")
_PARALEX_FORMS = ("phon_form", "orth_form")
_UNSEGMENTED = ("form", "ipa", "value")
_BOUNDARY = "+"

Cognates = Mapping[str, Sequence[str]]
"""The cognate sets of each form's morphemes, by the form's id."""


class Fields(NamedTuple):
    """Where a long table has its header, and the positions of its fields by name."""

    header: int | None
    names: Mapping[str, int]
    row: str
    column: str
    form: str

    def find(self, usual: Iterable[str]) -> list[str]:
        return _find(self.names, usual)


def _plain(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _find(names: Iterable[str], usual: Iterable[str]) -> list[str]:
    by_plain_name = {_plain(name): name for name in names}
    return [by_plain_name[name] for name in usual if name in by_plain_name]


def find_fields(sheet: Sheet) -> Fields | None:
    """Recognizes a long table by the names in its header."""
    header = find_header(sheet)
    names = {sheet.text(header, field): field for field in sheet.filled_fields(header)}
    body = range(header + 1, len(sheet.records))

    def texts(name: str) -> Iterable[str]:
        rows = (r for r in sheet.nonblank_in(body) if not sheet.records[r][0].startswith("#"))
        return (sheet.text(record, names[name]) for record in rows)

    rows, columns = _find(names, _LEXEMES), _find(names, _CELLS)
    forms = _find(names, (*_PARALEX_FORMS, *_TOKENS, *_UNSEGMENTED))
    if not (rows and columns) and (columns := _find(names, _LANGUAGES)):
        rows = [name for name in _find(names, (*_COGNATE_SETS, *_MEANINGS)) if any(texts(name))]
        # Segments are predicted, unless only the unsegmented forms have holes.
        forms = [name for name in forms if any(texts(name))] or forms
        forms.sort(key=lambda name: {"", UNKNOWN}.isdisjoint(texts(name)))
    if not (rows and columns and forms):
        return None
    return Fields(header, read_header(sheet, header), rows[0], columns[0], forms[0])


def named_fields(sheet: Sheet, wanted: Sequence[str]) -> Fields:
    """The fields that `--long` names, or numbers in a file without a header."""
    if all(map(str.isdecimal, wanted)) and not sheet.has_header:
        return Fields(None, {name: int(name) - 1 for name in wanted}, *wanted)
    header = find_header(sheet)
    names = read_header(sheet, header)
    found = [Names(names).find(name) for name in wanted]
    if None in found:
        raise InputError(
            f"{sheet.name}: has no field {wanted[found.index(None)]!r}; choose from "
            f"{listed(names)}, or give --long the fields' numbers if there is no header"
        )
    return Fields(header, names, *filter(None, found))


class Long(Layout):
    """Gathers the lines that agree in one field into a row, as in Paralex.

    Where Paralex gives both sounds and spellings, each cell has a column for either.
    """

    name = "long"
    usual_holes = "both"
    is_scattered = True

    def __init__(self, sheet: Sheet, fields: Fields, known: Names) -> None:
        self.chosen, self.fields, self._known = fields, fields.names, known
        self._first_spellings: dict[str, str] = {}
        self.id, self.key_field = fields.row, fields.names[fields.row]
        self.is_paradigm = _plain(fields.column) in _CELLS
        tiers = fields.find(_PARALEX_FORMS)
        self._tiers = tiers if tiers[:1] == [fields.form] else [fields.form]
        start = 0 if fields.header is None else fields.header + 1
        self._header = sheet.records[start - 1] if start else None
        sample = sheet.sample(start)
        self._spaced = {
            tier
            for tier in self._tiers
            if _plain(tier) in (*_TOKENS, _PARALEX_FORMS[0])
            or look_segmented([*filter(None, (sheet.text(r, self.fields[tier]) for r in sample))])
        }
        used = {fields.row, fields.column, *self._tiers}
        self.carried = tuple(name for name in self.fields if name not in used)
        is_comment = sheet.records[next(sheet.nonblank())][0].startswith(("#", "@"))
        self.notes = [] if is_comment else note_skipped_lines(sheet, fields.header or 0)
        self._read_body(sheet, start)

    def with_lemmas(self) -> Self:
        """The layout in which the field that names the rows is a form too."""
        layout = copy(self)
        layout.root, layout.id = self.chosen.row, None
        layout.columns = (self.chosen.row, *self.columns)
        return layout

    def with_categories(self, names: Collection[str]) -> Self:
        layout = copy(self)
        layout.categories = {name: self.fields[name] for name in self.carried if name in names}
        layout.carried = tuple(name for name in self.carried if name not in names)
        return layout

    def _entries(self, sheet: Sheet, record: int) -> Sequence[tuple[str, str, int]]:
        """The row's key, the tier and the field of each cell on a line."""
        if not (key := nfc(sheet.text(record, self.key_field))):
            raise sheet.error(record, f"has no {self.chosen.row}; add it, or remove the line")
        return [(key, tier, self.fields[tier]) for tier in self._tiers]

    def _judge(self, sheet: Sheet, record: int) -> tuple[bool, bool]:
        return any(super()._judge(sheet, record)), False  # A lone text is no row here.

    def _gather(self, sheet: Sheet, body: range) -> None:
        @cache
        def column_of(name: str, tier: str) -> str:
            name = " ".join(nfc(name).split())
            name = name if tier == self._tiers[0] else f"{name} ({tier})"
            return self._known.find(name) or self._first_spellings.setdefault(_plain(name), name)

        self._tier_of: dict[str, str] = {}
        rows: dict[str | int, list[tuple[str, int, int]]] = defaultdict(list)
        for record in self._without_notes(sheet, body):
            if sheet.records[record] == self._header or self._is_comment(sheet, record):
                continue
            if not (name := sheet.text(record, self.fields[self.chosen.column])):
                raise sheet.error(
                    record, f"has no {self.chosen.column}; add it, or remove the line"
                )
            for key, tier, field in self._entries(sheet, record):
                self._tier_of[column := column_of(name, tier)] = tier
                rows[key or -len(rows) - 1].append((column, record, field))
        self._row_names = [key if isinstance(key, str) else "" for key in rows]
        self._cells = list(rows.values())
        self.records = [list(dict.fromkeys(r for _, r, _ in cells)) for cells in self._cells]
        self.columns = (*filter(None, [self.root]), *self._tier_of)

    def _is_comment(self, sheet: Sheet, record: int) -> bool:
        return False

    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        return self._cells[row]

    def features(self, column: str) -> tuple[str, ...]:
        if column == self.root:
            return ()
        return (
            tags_of(column) if ";" in column and looks_like_features(column) else words_of(column)
        )

    def segmented(self, names: Collection[str]) -> frozenset[str]:
        tiers = self._spaced.union(names)
        return (
            super().segmented(names).union(c for c in self.columns if self._tier_of.get(c) in tiers)
        )


class WordList(Long):
    """A comparative word list of LingPy, EDICTOR or CLDF, in which a row is a cognate set.

    If a word has a set for each of its morphemes, then each morpheme is a cell. Its field is -1 for
    the first morpheme, -2 for the second, and so on.
    """

    can_stream = False

    def __init__(
        self, sheet: Sheet, fields: Fields, known: Names, cognates: Cognates | None = None
    ) -> None:
        self._cognates, self._form_field = cognates, fields.names[fields.form]
        self._has_tokens = _plain(fields.form) in _TOKENS
        self._meanings = [fields.names[name] for name in fields.find(_MEANINGS)]
        self._unsegmented = [fields.names[name] for name in fields.find(_UNSEGMENTED)]
        self._morphemes: dict[int, int] = {}
        super().__init__(sheet, fields, known)

    @staticmethod
    def fits(fields: Fields) -> bool:
        return _plain(fields.column) in _LANGUAGES

    def _judge(self, sheet: Sheet, record: int) -> tuple[bool, bool]:
        return (False, False) if self._is_comment(sheet, record) else super()._judge(sheet, record)

    def _is_comment(self, sheet: Sheet, record: int) -> bool:
        return sheet.records[record][0].startswith(("#", "@"))

    def _entries(self, sheet: Sheet, record: int) -> Sequence[tuple[str, str, int]]:
        tier, keys = self.chosen.form, [nfc(sheet.text(record, self.key_field))]
        if self._cognates:
            keys = list(self._cognates.get(sheet.text(record, self.fields.get("ID", 0)), [""]))
        elif _plain(self.chosen.row) in _COGNATE_SETS:
            keys = ["" if key == "0" else key for key in keys[0].split()] or [""]
        text = sheet.text(record, self._form_field)
        parts = len(keys) if text in ("", UNKNOWN) else len(_morphemes(text))
        if len(keys) == 1 or parts != len(keys):
            # A word that cannot be divided among its sets belongs to none of them.
            return [(keys[0] if len(keys) == 1 else "", tier, self._form_field)]
        self._morphemes[sheet.lines[record]] = len(keys)
        return [(key, tier, -1 - place) for place, key in enumerate(keys)]

    def _keys(self, sheet: Sheet, rows: Sequence[int]) -> tuple[Sequence[str], Iterable[str]]:
        keys = [self._row_names[row] for row in rows]
        if not self._meanings:
            return keys, repeat("")
        return keys, map(nfc, sheet.texts(self._first_records(rows), self._meanings[0]))

    def _parts(self, sheet: Sheet, record: int) -> list[str]:
        text, count = sheet.text(record, self._form_field), self._morphemes[sheet.lines[record]]
        return [text] * count if text in ("", UNKNOWN) else _morphemes(text)

    def written(self, sheet: Sheet, record: int, field: int) -> str:
        """The text of a cell with its tokens as the file has them."""
        return self._parts(sheet, record)[-1 - field] if field < 0 else sheet.text(record, field)

    def text(self, sheet: Sheet, record: int, field: int) -> str:
        text = self.written(sheet, record, field)
        if not (self._has_tokens and "/" in text):
            return text
        # The token "a/b" is written a and pronounced b.
        return " ".join(token.rpartition("/")[2] or token for token in text.split())

    def place_in_sheet(self, record: int, field: int) -> Place:
        return record, self._form_field if field < 0 else field

    def edited(self, sheet: Sheet, changes: Mapping[Place, str]) -> Sheet:
        """Also writes the joined segments into a line's unsegmented fields that have no form."""
        whole = {place: text for place, text in changes.items() if place[1] >= 0}
        for record in {record for record, field in changes if field < 0}:
            before = self._parts(sheet, record)
            parts = [changes.get((record, -1 - n), part) for n, part in enumerate(before)]
            if set(parts) <= {"", UNKNOWN}:
                whole[record, self._form_field] = parts[0]
            else:
                joined = f" {_BOUNDARY} " if self._has_tokens else _BOUNDARY
                whole[record, self._form_field] = joined.join(part or UNKNOWN for part in parts)
        for (record, field), text in list(whole.items()):
            if self._has_tokens and field == self._form_field:
                unknown = ("", UNKNOWN, _joined(sheet.text(record, field)))
                empty = (f for f in self._unsegmented if sheet.text(record, f) in unknown)
                whole |= {(record, other): _joined(text) for other in empty}
        return sheet.edited(whole)


def _morphemes(text: str) -> list[str]:
    return [part.strip() for part in text.split(_BOUNDARY)]


def _joined(segments: str) -> str:
    return "".join(token for token in segments.split() if token != _BOUNDARY)
