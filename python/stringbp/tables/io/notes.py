"""Telling titles, headings and footnotes from rows.

A line with a single text is a note if it is punctuated like one and the rows' cells in that column
are not. Any other line is a row, and is pointed out if it looks unlike the rest of its column.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet

_COMMENT = re.compile(r"(#+|//|[*©])(\s|$)|```")
_PROSE = re.compile(r"\(.*\s.*\)$|.*\w{3}:\s|[A-Z].*:$|\S+\s\S+\s.*\w\.$")
_TOTALS = frozenset(word + end for word in ("total", "totals", "sum") for end in ("", ":"))
_VARIANTS = re.compile(r"[,;~/] ")
_NOTE = "note"
_FEATURES: dict[str, Callable[[str], object]] = {
    _NOTE: lambda text: _COMMENT.match(text) or _PROSE.match(text),
    "space": lambda text: " " in text and not _VARIANTS.search(text),
    "digit": re.compile(r"\d").search,
    "capital": lambda text: text[0].isupper(),
}
_SEVERAL = 5


class UsualCells:
    """The features that the first rows of a table show in each field."""

    def __init__(self, sheet: Sheet, start: int) -> None:
        sample = [record for record in sheet.sample(start) if not _is_total(sheet, record)]
        full = [record for record in sample if _lone_field(sheet, record) is None]
        self.has_full_rows = bool(full)
        if full:
            self._usual = {key for record in full for key in _features(sheet, record)}
            return
        counts = Counter(key for record in sample for key in _features(sheet, record))
        self._usual = {
            key
            for key, count in counts.items()
            if count > len(sample) / 2 or (count >= _SEVERAL and key[1] != _NOTE)
        }

    def unusual(self, sheet: Sheet, record: int, field: int) -> set[str]:
        text = sheet.text(record, field)
        unseen = (name for name in _FEATURES if (field, name) not in self._usual)
        return {name for name in unseen if _FEATURES[name](text)}

    def doubtful(self, sheet: Sheet, body: range) -> Iterator[int]:
        """Yields the records that may be blank or need to be judged. Most are plainly rows."""
        records = sheet.records[body.start : body.stop]
        has_capitals = (0, "capital") in self._usual
        for record, cells, text in zip(body, records, map("".join, records), strict=True):
            if text.isalpha() and (not text[0].isupper() or (has_capitals and cells[0])):
                continue
            first = cells[0].strip() if text else ""
            has_more = first and len(text.strip()) > len(first)
            if not has_more or first[0] == "#" or first.lower() in _TOTALS:
                yield record

    def judge(self, sheet: Sheet, record: int) -> tuple[bool, bool]:
        """Whether a record with some text is a note, and whether it is unlike the rows."""
        if (field := _lone_field(sheet, record)) is None:
            is_total = _is_total(sheet, record)
            return is_total, is_total
        if (text := sheet.text(record, field)).isalpha() and text.islower():
            return False, False
        unusual = self.unusual(sheet, record, field)
        return _NOTE in unusual, bool(unusual)


def _lone_field(sheet: Sheet, record: int) -> int | None:
    """The field of a record's only text. A comment counts as one, whatever separators it holds."""
    cells = sheet.records[record]
    if len(cells) > 1 and cells[0].strip() and cells[1].strip() and cells[0][0] != "#":
        return None
    first, *more = islice((field for field, cell in enumerate(cells) if cell.strip()), 2)
    return first if not more or cells[first].startswith("# ") else None


def _is_total(sheet: Sheet, record: int) -> bool:
    cells = sheet.records[record]
    return cells[0].lower() in _TOTALS and "".join(map(str.strip, cells[1:])).isdigit()


def _features(sheet: Sheet, record: int) -> Iterator[tuple[int, str]]:
    for field in sheet.filled_fields(record)[:SAMPLE_SIZE]:
        text = sheet.text(record, field)
        if not text.isalpha() or text[0].isupper():
            yield from ((field, name) for name, has in _FEATURES.items() if has(text))
