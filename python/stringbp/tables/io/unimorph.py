"""The `unimorph` layout: a lemma, a form and its features on each line."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat

from stringbp.errors import InputError
from stringbp.tables.conventions import ABSENT_MARKS, PARALEX_UNKNOWN
from stringbp.tables.io.layout import CellText, Layout, first_line_of_cells, note_skipped_lines
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.names import Names, looks_like_features, loosely, nfc, part_of_speech, tags_of

LEMMA = "lemma"

Paradigms = Mapping[str, Sequence[Sequence[str]]]
"""For each part of speech, the sets of columns that its lemmas usually have, smallest first."""

Shape = tuple[str, dict[str, None]]
"""A row's part of speech, and its columns in order."""

_WELL_ATTESTED_SHARE = 0.1


def find_features(sheet: Sheet, start: int) -> int | None:
    """Returns the field in which most records from `start` on look like features, if any."""
    sample = [record for record in sheet.sample(start) if len(sheet.filled_fields(record)) > 1]
    for field in (2, 1, 0):
        if sum(looks_like_features(sheet.text(r, field)) for r in sample) > len(sample) / 2:
            return field
    return None


def is_unimorph(sheet: Sheet, fields: int = 3) -> bool:
    """Tells whether a field holds features from the first line on, and some line has `fields`."""
    start = first_line_of_cells(sheet)
    sample, features = sheet.sample(start), find_features(sheet, start)
    # No header looks like the features under it, so this holds in any format.
    return (
        features is not None
        and looks_like_features(sheet.text(start, features))
        and (fields > 2 or sum(len(sheet.filled_fields(r)) > 1 for r in sample) > len(sample) / 2)
        and any(len(sheet.records[record]) >= fields for record in sample)
    )


def _is_word(text: str) -> bool:
    return any(map(str.isalpha, text)) and text not in ABSENT_MARKS | {PARALEX_UNKNOWN}


class UniMorph(Layout):
    """Gathers the lines of each lemma and part of speech into a row.

    Features that one of the `known` columns has in another order take that column's name.
    """

    name = "unimorph"
    root: str | None = LEMMA
    is_paradigm = is_scattered = True

    def __init__(self, sheet: Sheet, known: Names) -> None:
        first = start = 0 if sheet.has_header else first_line_of_cells(sheet)
        found = find_features(sheet, start + sheet.has_header)
        features = 2 if found is None else found
        self.key_field, self._form_field = (field for field in range(3) if field != features)
        fields = {LEMMA: self.key_field, "form": self._form_field, "features": features}
        self.fields = dict(sorted(fields.items(), key=lambda item: item[1]))
        self._known, self._width = known, max(3, sheet.filled_fields(start)[-1] + 1)
        if sheet.has_header or sheet.text(start, self.key_field).lower() == LEMMA:
            start += sheet.has_header or not looks_like_features(sheet.text(start, features))
        self._spellings: dict[tuple[str, ...], str] = {}
        self._read_body(sheet, start)
        self.notes = note_skipped_lines(sheet, first) if self.records else []
        if self._looks_reversed(sheet, start):
            self.notes.append(
                f"{sheet.name}: field {self.key_field + 1} is read as the lemma, but it is field "
                f"{self._form_field + 1} that repeats from line to line; if that is the lemma, "
                "put it before the form"
            )

    def _looks_reversed(self, sheet: Sheet, start: int) -> bool:
        """Whether the first lines have far fewer different forms than lemmas."""
        fields = self.key_field, self._form_field
        pairs = zip(*(sheet.texts(sheet.sample(start), field) for field in fields), strict=True)
        words = {(lemma, form) for lemma, form in pairs if _is_word(form)}
        lemmas, forms = {lemma for lemma, _ in words}, {form for _, form in words}
        return len(lemmas) > 2 * len(forms) > 2

    def _judge(self, sheet: Sheet, record: int) -> tuple[bool, bool]:
        """A lone text is no row here. Unless it has features in it, it can be taken for a note."""
        is_note, is_odd = super()._judge(sheet, record)
        return is_note or (is_odd and ";" not in "".join(sheet.records[record])), False

    def _column_and_part(self, features: str) -> tuple[str, str]:
        tags = tags_of(features)
        own = self._spellings.setdefault(loosely(features), ";".join(tags))
        return self._known.find(features) or own, part_of_speech(tags)

    def _gather(self, sheet: Sheet, body: range) -> None:
        column_and_part = cache(self._column_and_part)
        features_field, width = self.fields["features"], self._width
        self._column_of: dict[int, str] = {}
        rows: dict[tuple[str, str], list[int]] = defaultdict(list)
        records = self._without_notes(sheet, body)
        lemmas = map(nfc, sheet.texts(records, self.key_field))
        names = map(column_and_part, sheet.texts(records, features_field))
        for record, lemma, (column, part) in zip(records, lemmas, names, strict=True):
            cells = sheet.records[record]
            if not (lemma and column) or (len(cells) > width and "".join(cells[width:]).strip()):
                raise sheet.error(
                    record,
                    f"expected three fields ({', '.join(self.fields)}), of which only the form may "
                    "be empty; correct the line, or choose another --layout",
                )
            self._column_of[record] = column
            rows[lemma, part].append(record)

        # Lines that name no part of speech join their lemma's first row.
        for lemma, part in list(rows):
            if part and (lemma, "") in rows:
                rows[lemma, part] = sorted(rows[lemma, part] + rows.pop((lemma, "")))
        in_order = sorted(rows, key=lambda key: rows[key][0])
        self.records = [rows[key] for key in in_order]
        self._parts = [part for _, part in in_order]
        self.columns = (LEMMA, *dict.fromkeys(self._column_of.values()))

    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        return [(self._column_of[record], record, self._form_field) for record in self.records[row]]

    def all_cells(self, sheet: Sheet, rows: Sequence[int]) -> Iterable[CellText]:
        (owners, records), field = self._all_records(rows), self._form_field
        columns = map(self._column_of.__getitem__, records)
        return zip(owners, columns, records, repeat(field), sheet.texts(records, field))

    def features(self, column: str) -> tuple[str, ...]:
        return () if column == LEMMA else tags_of(column)

    def _columns_of(self, row: int) -> dict[str, None]:
        return dict.fromkeys(map(self._column_of.__getitem__, self.records[row]))

    def shapes(self) -> Iterator[Shape]:
        return ((part, self._columns_of(row)) for row, part in enumerate(self._parts))

    def as_written(self, sheet: Sheet) -> dict[str, str]:
        """How the sheet last spells each column's features."""
        field = self.fields["features"]
        return {column: sheet.text(record, field) for record, column in self._column_of.items()}

    def missing_lines(
        self, sheet: Sheet, paradigms: Paradigms, hole_mark: str, as_written: Mapping[str, str]
    ) -> dict[int, list[list[str]]]:
        """Returns the lines that extend each row to the smallest paradigm that holds it.

        They are keyed by the record that they should follow.
        """
        additions = {}
        for row, records in enumerate(self.records):
            present = self._columns_of(row).keys()
            usual = paradigms.get(self._parts[row], ())
            paradigm = next((columns for columns in usual if present <= set(columns)), ())
            line = {LEMMA: sheet.text(records[0], self.key_field), "form": hole_mark}
            additions[records[-1]] = [
                [line.get(name, as_written.get(column, column)) for name in self.fields]
                for column in paradigm
                if column not in present
            ]
        return additions


class Reinflection(UniMorph):
    """Task 2 of SIGMORPHON 2016: a line is a row of two forms, each after its features."""

    root = None
    is_scattered = False

    def __init__(self, sheet: Sheet, known: Names) -> None:
        names = ("source features", "source", "features", "form")
        self.fields = {name: field for field, name in enumerate(names)}
        self._known, self._spellings, self.key_field, self.notes = known, {}, 1, []
        self._read_body(sheet, first_line_of_cells(sheet))

    @staticmethod
    def fits(sheet: Sheet) -> bool:
        start = first_line_of_cells(sheet)
        return all(looks_like_features(sheet.text(start, field)) for field in (0, 2))

    def _gather(self, sheet: Sheet, body: range) -> None:
        column_and_part = cache(self._column_and_part)
        self.records = [(record,) for record in self._without_notes(sheet, body)]
        self._cells = []
        for (record,) in self.records:
            columns = [column_and_part(sheet.text(record, field))[0] for field in (0, 2)]
            if not all(columns):
                raise sheet.error(record, f"expected four fields ({', '.join(self.fields)})")
            self._cells.append([(columns[0], record, 1), (columns[1], record, 3)])
        self.columns = tuple(dict.fromkeys(column for row in self._cells for column, _, _ in row))

    def cells(self, row: int) -> Iterable[tuple[str, int, int]]:
        return self._cells[row]

    all_cells = Layout.all_cells


def require_unimorph(name: str, layout: Layout) -> UniMorph:
    if type(layout) is not UniMorph:
        raise InputError(
            f"{name}: --add-missing is for the unimorph layout, and this is {layout.name}; "
            "leave the option out"
        )
    return layout


def attested_paradigms(layouts: Iterable[Layout]) -> Paradigms:
    return usual_paradigms(
        shape for layout in layouts if type(layout) is UniMorph for shape in layout.shapes()
    )


def usual_paradigms(rows: Iterable[Shape]) -> Paradigms:
    """Finds the sets of columns that at least two lemmas, and a tenth of their kind, have exactly.

    A part of speech that has no such set gets one of all its columns.
    """
    shapes: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)
    order: dict[str, dict[str, None]] = defaultdict(dict)
    for part, columns in rows:
        shapes[part][frozenset(columns)] += 1
        order[part] |= columns
    paradigms = {}
    for part, counts in shapes.items():
        least = max(2, _WELL_ATTESTED_SHARE * counts.total())
        usual = sorted((shape for shape, n in counts.most_common() if n >= least), key=len)
        in_order = [[column for column in order[part] if column in shape] for shape in usual]
        paradigms[part] = in_order or [list(order[part])]
    return paradigms
