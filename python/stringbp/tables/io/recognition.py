"""Choosing the layouts of the sheets of one run, each in the light of the others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from stringbp.errors import InputError
from stringbp.tables import vocabulary
from stringbp.tables.io import lexicons
from stringbp.tables.io.cldf import CldfFormat
from stringbp.tables.io.formats import Format, Source, is_plain_tabs
from stringbp.tables.io.layout import Layout, first_line_of_cells
from stringbp.tables.io.lexicons import LexiconFormat, Style
from stringbp.tables.io.long import Fields, Long, WordList, find_fields, named_fields
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.io.text_files import TextFormat
from stringbp.tables.io.unimorph import LEMMA, Reinflection, UniMorph, find_features, is_unimorph
from stringbp.tables.io.wide import PAIR, Pairs, Wide, find_header
from stringbp.tables.names import Names, listed, nfc
from stringbp.tables.options import Options, names_in
from stringbp.tables.spelling import look_segmented

_DERIVATION = re.compile(r"[A-Z]+:[A-Z]+")
_ALIKE = 0.5


class Laid(NamedTuple):
    """A sheet with its layout. The format may have split its lines into other cells."""

    sheet: Sheet
    format: Format
    layout: Layout


def lay_out(sources: Sequence[Source], options: Options, like: Mapping[str, Any]) -> list[Laid]:
    """Applies the layout that `options` names, or else the one that each sheet seems to have.

    A file of one or two columns follows the other files, or the model whose reading is `like`.
    """
    for sheet, _ in sources:
        if not sheet.sample():
            raise InputError(f"{sheet.name}: is empty; give a table with at least one row")
    run = _Run(sources, options, like)
    known = [*like.get("columns", ()), *like.get("roles", ())]
    laid = []
    for source, name in zip(sources, run.names, strict=True):
        sheet, format, layout = each = run.lay_out(*source, name, Names(known))
        start = first_line_of_cells(sheet)
        if is_plain_tabs(sheet, format) and _looks_quoted(sheet, start):
            hint = (
                "between tabs, quotes are part of the text; save the file without them, or as .csv"
            )
            layout.notes.append(sheet.about(start, hint))
        if not layout.records:
            raise sheet.error(start, "there are no rows under this header; add at least one")
        known += layout.fields if layout.name == "wide" else layout.columns
        laid.append(each)
    return laid


class _Run:
    """What the files of one run, and its model, say about each other."""

    def __init__(
        self, sources: Sequence[Source], options: Options, like: Mapping[str, Any]
    ) -> None:
        self._options, self._like = options, like
        self._declared = options.layout or ("long" if options.long else None)
        if not self._declared and like.get("layout") in ("unimorph", "pairs"):
            self._declared = like["layout"]
        self.names = [self._declared or self._recognize(*source) for source in sources]

        def sheets(name: str) -> list[Sheet]:
            return [s for (s, _), own in zip(sources, self.names, strict=True) if own == name]

        styles = [*map(lexicons.style_of, sheets("lexicon")), like.get("lexicon")]
        self._style = next((Style(*style) for style in styles if style), None)
        orders = [
            find_features(s, first_line_of_cells(s)) for s in sheets("unimorph") if is_unimorph(s)
        ]
        orders += [like.get("features_field", 1)] if like.get("paradigms") else []
        self._features_field = orders[0] if orders else None

        tops = [_top_line(sheet) for sheet in sheets("pairs")]
        swapped = [top for top in tops if len(set(top)) == 2 and top[::-1] in tops]
        headers = [_top_line(sheet) for sheet in sheets("wide")]
        headers += [top for top in tops if top in swapped or _are_column_names(top)]
        names = [*like.get("columns", ()), *(name for header in headers for name in header)]
        spellings = {name.casefold(): name for name in reversed(names)}
        self._columns = list(dict.fromkeys(spellings[name.casefold()] for name in names))
        # The columns are `input` and `output` wherever something else calls them so.
        declared = {name.casefold() for name in names_in(options.segmented, ())}
        self._is_anonymous = bool(
            self._declared or self._style or declared.union(map(str.casefold, names)) & {*PAIR}
        )

    def _recognize(self, sheet: Sheet, format: Format) -> str:
        if is_unimorph(sheet):
            return "unimorph"
        if isinstance(format, CldfFormat) or self._long_fields(sheet, format):
            return "long"
        if not is_plain_tabs(sheet, format):
            return "wide"
        if lexicons.is_lexicon(sheet):
            return "lexicon"
        sample = sheet.sample(first_line_of_cells(sheet))
        return "pairs" if all(sheet.filled_fields(r)[-1] < 2 for r in sample) else "wide"

    def _long_fields(self, sheet: Sheet, format: Format) -> Fields | None:
        own = format.long if isinstance(format, CldfFormat) else None
        if wanted := names_in(self._options.long, ()) or own:
            return named_fields(sheet, list(wanted))
        if inherited := self._like.get("long"):
            names = Names(_top_line(sheet))
            if all(name.isdecimal() or names.find(name) for name in inherited):
                return named_fields(sheet, inherited)
        return find_fields(sheet)

    def lay_out(self, sheet: Sheet, format: Format, name: str, known: Names) -> Laid:
        if name == "long":
            return Laid(sheet, format, self._long(sheet, format, known))
        is_narrow = name == "unimorph" or not self._declared
        is_narrow &= all(len(sheet.records[record]) < 3 for record in sheet.sample())
        if is_narrow and self._features_field is not None and is_unimorph(sheet, fields=2):
            name = "unimorph"
            if isinstance(format, TextFormat) and self._features_field == 2:
                format = replace(format, lacks_forms=True)
                sheet = format.parsed_sheet(sheet)
        if name == "unimorph":
            kind = Reinflection if Reinflection.fits(sheet) else UniMorph
            return Laid(sheet, format, kind(sheet, known))
        follows_lexicon = name == "pairs" and self._style and is_plain_tabs(sheet, format)
        if name == "lexicon" or (follows_lexicon and self._header(sheet) is None):
            return self._lexicon(sheet, format, name)
        if name == "pairs" and (layout := self._pairs(sheet)):
            return Laid(sheet, format, layout)
        return Laid(sheet, format, self._wide(sheet, known))

    def _long(self, sheet: Sheet, format: Format, known: Names) -> Layout:
        if not (fields := self._long_fields(sheet, format)):
            raise InputError(
                f"{sheet.name}: its fields have none of the usual names of a long table; "
                "name them with --long ROW,COLUMN,FORM"
            )
        row, column, form = (fields.names[name] for name in fields[2:])
        has_lemmas = fields.row.casefold() == LEMMA and len(fields.names) == 3 and row < form
        if has_lemmas and find_features(sheet, (fields.header or 0) + 1) == column:
            return UniMorph(sheet, known)
        if isinstance(format, CldfFormat):
            return WordList(sheet, fields, known, format.cognates)
        return (WordList if WordList.fits(fields) else Long)(sheet, fields, known)

    def _lexicon(self, sheet: Sheet, format: Format, name: str) -> Laid:
        if isinstance(format, TextFormat):
            has_spaces = name == "lexicon" or lexicons.has_entries(sheet)
            style = (has_spaces and lexicons.style_of(sheet)) or self._style or Style()
            format = LexiconFormat(**vars(format), style=style, has_spaces=has_spaces)
            sheet = format.parsed_sheet(sheet)
        header = 0 if sheet.has_header else None
        return Laid(sheet, format, Pairs(sheet, PAIR, header, has_phones=True, name="lexicon"))

    def _header(self, sheet: Sheet) -> int | None:
        """The first line of a narrow sheet, if it names columns."""
        if sheet.has_header:
            return 0
        top = _top_line(sheet)
        is_known = all(map(Names([*self._columns, *PAIR]).find, top))
        if (is_known and (len(top) == 2 or top[0] not in PAIR)) or _are_column_names(top):
            return first_line_of_cells(sheet)
        return None

    def _pairs(self, sheet: Sheet) -> Layout | None:
        """None if the sheet is a wide table after all, since it has a header."""
        header, top = self._header(sheet), _top_line(sheet)
        names: Sequence[str] = PAIR
        if not self._is_anonymous:
            if header is not None and len(top) == 2:
                return None
            if len(self._columns) == 2:
                first = Names(self._columns).find(top[0]) if header is not None else None
                names = sorted(self._columns, key=lambda name: first not in (None, name))
            elif self._like.get("layout") == "wide":
                return None
        body = sheet.sample(0 if header is None else header + 1)
        pairs = [pair for r in body if all(pair := (sheet.text(r, 0), sheet.text(r, 1)))]
        has_phones = self._options.segmented is None and lexicons.are_pronunciations(
            [word for word, _ in pairs], [output for _, output in pairs]
        )
        layout = Pairs(sheet, names, header, has_phones)
        if header is not None and not sheet.has_header and tuple(map(str.casefold, top)) != PAIR:
            layout.notes.append(sheet.about(header, f"is read as a header, over {listed(names)}"))
        elif header is None and pairs[:1] == [tuple(top)] and _stands_out(pairs):
            hint = "is read as a pair; if it is a header, use --layout wide"
            layout.notes.append(sheet.about(first_line_of_cells(sheet), hint))
        return layout

    def _wide(self, sheet: Sheet, known: Names) -> Layout:
        header = find_header(sheet)
        if not self._declared and any(map(_DERIVATION.fullmatch, sheet.records[header][2:3])):
            raise sheet.error(
                header,
                "looks like UniMorph's derivations, which have no header and no inflectional "
                "features; to make each affix a column, use --long 1,4,2",
            )
        layout = Wide(sheet, known)
        if not self._declared:
            layout.notes += _doubts_about_header(sheet, layout)
        return layout


def _top_line(sheet: Sheet) -> list[str]:
    header = find_header(sheet)
    return [nfc(sheet.text(header, field)) for field in sheet.filled_fields(header)]


def _are_column_names(texts: Sequence[str]) -> bool:
    return len(set(texts)) == 2 and all(map(vocabulary.names_forms, texts))


def _stands_out(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether the first pair is unlike all the others, as the names of their columns would be."""
    (_, first), rest = pairs[0], [output for _, output in pairs[1:]]
    if len(rest) < 2:
        return False
    from rapidfuzz.distance import Indel

    own, *others = (Indel.normalized_similarity(*pair) for pair in pairs)
    letters = {letter for output in rest for letter in output}
    is_foreign = len(rest) > 10 and sum(letter in letters for letter in first) < 0.8 * len(first)
    is_capital = first[0].isupper() and not any(output[0].isupper() for output in rest)
    is_whole = len(first) > 3 and " " not in first and look_segmented(rest)
    return own < _ALIKE < sum(others) / len(others) or is_foreign or is_capital or is_whole


def _doubts_about_header(sheet: Sheet, layout: Wide) -> Iterator[str]:
    if find_features(sheet, layout.header + 1) is not None:
        yield f"{sheet.name}: a column looks like UniMorph features; if so, use --layout unimorph"
        return
    from rapidfuzz.distance import Indel

    first, *names = layout.fields
    are_words = all(name.replace(" ", "").isalpha() for name in layout.fields)
    are_alike = max(Indel.normalized_similarity(first, name) for name in names) >= _ALIKE
    are_names = any(map(vocabulary.names_forms, layout.fields)) or sheet.has_header
    if (are_words and are_alike and not are_names) or look_segmented(names[-1:]):
        hint = "is read as the header; if it is a row, add a header, or use --layout pairs"
        yield sheet.about(layout.header, hint)


def _looks_quoted(sheet: Sheet, record: int) -> bool:
    cells = [sheet.text(record, field) for field in sheet.filled_fields(record)]
    return all(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
