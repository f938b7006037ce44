"""Settling how each sheet of a run is read: its layout, its columns' roles and its conventions."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from stringbp.errors import InputError
from stringbp.tables.conventions import ABSENT_MARKS, DASHES, PARALEX_UNKNOWN, UNKNOWN, Conventions
from stringbp.tables.guesses import find_guesses
from stringbp.tables.io.formats import Format, Source
from stringbp.tables.io.frames import InMemory
from stringbp.tables.io.layout import Layout
from stringbp.tables.io.lexicons import LexiconFormat
from stringbp.tables.io.long import Long
from stringbp.tables.io.recognition import Laid, lay_out
from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet, representative
from stringbp.tables.io.unimorph import attested_paradigms
from stringbp.tables.io.wide import Wide
from stringbp.tables.names import Names, listed
from stringbp.tables.options import (
    ALL,
    CARRIED,
    CATEGORY,
    FORMS,
    HOLE_MARKS,
    ID,
    NO_VARIANTS,
    Options,
    names_in,
)
from stringbp.tables.relatedness import SHARES_A_STEM, letters_agree
from stringbp.tables.roles import Sample, find_roles


@dataclass(frozen=True)
class Reading:
    """All that turns the records of one sheet into rows.

    Attributes:
        options: Those given, with the rest taken from the model, if there is one.
        roles: Those of the named columns of all the run's tables.
    """

    format: Format
    layout: Layout
    options: Options
    conventions: Conventions
    roles: Mapping[str, str]

    @property
    def segmented(self) -> frozenset[str]:
        layout = self.layout
        if self.options.segmented == ALL:
            return frozenset(layout.columns)
        known = [*layout.columns, *layout.fields]
        names = [*map(Names(known).find, names_in(self.options.segmented, known))]
        if isinstance(self.format, InMemory):
            names += [
                name for name, field in layout.fields.items() if field in self.format.sequences
            ]
        return layout.segmented({*filter(None, names)})

    def to_json(self) -> dict[str, Any]:
        layout, options = self.layout, self.options
        return {
            # The other layouts show themselves, but two columns under a header look like pairs.
            "layout": "wide" if layout.name == "wide" else options.layout,
            "holes": options.holes,
            "id": layout.id if layout.name == "wide" else None,
            "segmented": ALL if options.segmented == ALL else sorted(self.segmented),
            "columns": list(layout.columns),
            "paradigms": attested_paradigms([layout]),
            "roles": dict(self.roles),
            "variants": options.variants,
            "absent": options.absent_marks,
            "long": list(layout.chosen[2:]) if isinstance(layout, Long) else None,
            "lexicon": tuple(self.format.style) if isinstance(self.format, LexiconFormat) else None,
            "features_field": layout.fields["features"] if layout.name == "unimorph" else 1,
        }

    def count_question_marks(self, sheet: Sheet) -> tuple[int, int, int]:
        if mark := self.options.mark:  # The mark itself may be one.
            guesses = find_guesses(sheet, self.layout, self.format, mark)
            sheet = self.layout.edited(sheet, dict.fromkeys(guesses, ""))
        return self.layout.count_question_marks(sheet)

    def with_hole_marks(self, question_marks: Sequence[int], name: str) -> "Reading":
        """Decides which cells are holes, from `count_question_marks` of the whole file."""
        beside, alone, inside = question_marks
        holes = self.options.holes or self.layout.usual_holes
        if inside > beside + alone > 0 and not self.options.holes:
            holes = "empty"
            self.layout.notes.append(
                f"{name}: '?' is read as a symbol, since forms are spelled with it; "
                "if a cell of '?' alone is a hole, use --holes question"
            )
        holes = holes or ("question" if beside else "both" if alone else "empty")
        marks = (*HOLE_MARKS[holes], PARALEX_UNKNOWN)
        return replace(self, conventions=replace(self.conventions, hole_marks=marks))


def interpret(
    sources: Sequence[Source], options: Options, like: Mapping[str, Any]
) -> list[tuple[Sheet, Reading]]:
    """Reads sheets that belong together, as the model whose reading is `like` read its own.

    The hole marks are still open in the result.
    """
    chosen = options.inheriting(like)
    laid = lay_out(sources, chosen, like)
    conventions = [_conventions(each, chosen) for each in laid]
    wide = [
        (each, own)
        for each, own in zip(laid, conventions, strict=True)
        if each.layout.name == "wide"
    ]
    names = list(dict.fromkeys(name for each, _ in wide for name in each.layout.fields))
    given = _given_roles(laid, chosen, like)
    samples = [_sample(each, own, chosen.mark, given) for each, own in wide if {*names} - {*given}]
    roles, is_guess = find_roles(
        [each.layout.fields for each, _ in wide], samples, given, chosen.segmented == ALL
    )
    if is_guess:
        wide[0][0].layout.notes.append(
            f"{wide[0][0].sheet.name}: no two columns look related, so all are taken for forms; "
            "name the others with --ignore"
        )
    roles = {name: role for name, role in given.items() if role == CATEGORY} | roles
    lemmas = _has_lemmas(laid, like)
    readings = []
    for (sheet, format, layout), own in zip(laid, conventions, strict=True):
        if isinstance(layout, Wide):
            layout = layout.with_roles(sheet, roles)
        elif isinstance(layout, Long):
            layout = layout.with_categories([n for n, role in roles.items() if role == CATEGORY])
            layout = layout.with_lemmas() if lemmas else layout
        readings.append((sheet, Reading(format, layout, chosen, own, roles)))
    return readings


def _conventions(laid: Laid, options: Options) -> Conventions:
    sheet, _, layout = laid
    if layout.name == "lexicon":  # Its words may be any text, and its variants are lines.
        return Conventions((), frozenset(options.absent_marks), options.variants or NO_VARIANTS)
    absent = DASHES if "" in options.absent_marks else ABSENT_MARKS
    rows = range(min(len(layout.records), SAMPLE_SIZE // 4))
    texts = [layout.text(sheet, *cell) for row in rows for _, *cell in islice(layout.cells(row), 1)]
    words = [text for text in texts if text.isalpha() and text not in ABSENT_MARKS]
    if sum(map(str.isupper, words)) > len(words) / 2:
        absent -= {"NA"}  # Among words in capitals, it is one of them.
    return Conventions((), absent.union(filter(None, options.absent_marks)), options.variants)


def _given_roles(laid: Sequence[Laid], options: Options, like: Mapping[str, Any]) -> dict[str, str]:
    """The roles that the model has, overruled by those that the options declare."""
    roles: dict[str, str] = dict.fromkeys(like.get("columns", ()), FORMS) | like.get("roles", {})
    roles |= dict.fromkeys(filter(None, [like.get("id")]), ID)
    for _, _, layout in laid:
        if not isinstance(layout, Wide):
            roles |= dict.fromkeys(layout.columns, FORMS)
    known = [name for each in laid for name in each.layout.fields]
    names = Names(known)
    declared: dict[str, str] = {}
    for role, option in (
        (FORMS, options.forms),
        (CATEGORY, options.category),
        (CARRIED, options.ignore),
        (ID, options.id and [options.id]),
    ):
        for name in filter(None, map(names.find, names_in(option, known))):
            if declared.setdefault(name, role) != role:
                raise InputError(f"column {name!r} is given two roles; name it in one option only")
    if ID in declared.values():
        roles = {name: CARRIED if role == ID else role for name, role in roles.items()}
    segmented = filter(None, map(names.find, names_in(options.segmented, known)))
    return dict.fromkeys(segmented, FORMS) | roles | declared


def _sample(
    laid: Laid, conventions: Conventions, mark: str | None, given: Mapping[str, str]
) -> Sample:
    """The filled cells of enough rows to show every column, without any that are no evidence."""
    sheet, _, layout = laid
    blank = conventions.absent | {"", UNKNOWN, PARALEX_UNKNOWN}
    fields = [(n, field) for n, field in layout.fields.items() if given.get(n, FORMS) == FORMS]
    rows = []
    for line, cells in representative(sheet.line(record) for (record,) in layout.records):
        width = len(cells)
        texts = [
            (n, field, cells[field].strip())
            for n, field in fields
            if field < width and cells[field]
        ]
        rows.append(
            {
                # What is no text stands in as a number, which no role takes for a form.
                name: str(zlib.crc32(text.encode())) if (line, field) in sheet.non_text else text
                for name, field, text in texts
                if text not in blank and not (mark and text.startswith(mark))
            }
        )
    return rows


def _has_lemmas(laid: Sequence[Laid], like: Mapping[str, Any]) -> bool:
    """Whether the names of the rows of long tables are forms, and not mere labels."""
    long = [(sheet, layout) for sheet, _, layout in laid if type(layout) is Long]
    if not long or like.get("long"):
        return any(layout.chosen.row in like["columns"] for _, layout in long)
    pairs = [
        (sheet.text(record, layout.key_field), text)
        for sheet, layout in long
        for row in range(min(len(layout.records), SAMPLE_SIZE // 4))
        for _, record, field in islice(layout.cells(row), 4)
        if (text := sheet.text(record, field)) not in ABSENT_MARKS | {"", UNKNOWN}
        and not layout.segmented(())
    ]
    keys, forms = [key for key, _ in pairs], [[form] for _, form in pairs]
    return bool(pairs) and letters_agree(keys, forms)[1] >= SHARES_A_STEM


def check_declared_names(name: str, layouts: Sequence[Layout], options: Options) -> None:
    """Raises an InputError unless each column that `options` names is in one of the tables."""
    known = [each for layout in layouts for each in (*layout.columns, *layout.fields)]
    names = Names(known)
    lists = (options.segmented, options.forms, options.category, options.ignore)
    for each in (
        *(n for option in lists for n in names_in(option, known)),
        *filter(None, [options.id]),
    ):
        if names.find(each) is None:
            raise no_such_column(name, layouts[0], each)


def no_such_column(table: str, layout: Layout, name: str) -> InputError:
    if Names([*layout.carried, *layout.categories]).find(name):
        return InputError(f"{table}: {name!r} is not read as forms; if it holds some, use --forms")
    hint = " (use --layout wide if the file has a header)" if layout.name == "pairs" else ""
    columns: Collection[str] = layout.fields if layout.name == "wide" else layout.columns
    return InputError(f"{table}: has no column {name!r}; choose from {listed(columns)}{hint}")
