"""Telling the notes above and under a table from its rows.

A line with one filled cell may be a row of holes. It is a note only if its text differs in several
ways from what its column usually holds.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product, takewhile

from stringbp.tables.io.sheet import SAMPLE_SIZE, Sheet

MOST_NOTE_LINES = 10
"""At either end of a table."""

_Sign = Callable[[str], object]
_SIGNS_OF_PROSE: dict[_Sign, int] = {
    re.compile(r"\s").search: 1,
    lambda text: text[0].isupper(): 1,
    lambda text: text[-1] in ".)": 1,
    re.compile(r"(^|[\s(])\d").search: 2,
    re.compile(r"\w{3}:(\s|$)").search: 2,
    re.compile(r"[#*©]+\s").match: 2,
    re.compile("```").match: 3,
}
_DOUBTFUL, _SURE = 2, 3


def without_notes(sheet: Sheet, body: range, above: bool = False) -> tuple[range, list[str]]:
    """Returns the records of `body` less any notes under them, and what to tell the user.

    With `above`, notes above them are sought too.
    """
    if sheet.has_header:
        return body, []
    messages = []
    for side in ("under", "above") if above else ("under",):
        inwards = body[::-1] if side == "under" else body
        outer = list(islice(sheet.nonblank_in(inwards), MOST_NOTE_LINES + 1))
        count, doubt = _count_notes(sheet, body, outer)
        if count:
            inner = outer[count - 1]
            body = range(body.start, inner) if side == "under" else range(inner + 1, body.stop)
            first = min(inner, outer[0])
            hint = f"looks like a note {side} the table, so it is kept but not read"
            messages.append(sheet.about(first, f"{hint}; if it is a row, move it among the others"))
        elif doubt:
            hint = f"is read as a row with holes; remove it if it is a note {side} the table"
            messages.append(sheet.about(outer[0], hint))
    return body, messages


def _count_notes(sheet: Sheet, body: range, outer: Sequence[int]) -> tuple[int, bool]:
    """How many of the `outer` records are notes, from the outermost on; and if that one may be."""
    sample = list(islice(sheet.nonblank_in(body), SAMPLE_SIZE))
    width = max((len(sheet.filled_fields(record)) for record in sample), default=0)
    sparse = list(takewhile(lambda record: _is_sparse(sheet, record, width), outer[:-1]))
    fields = {field for record in sparse for field in sheet.filled_fields(record)}
    score = 0
    for count in range(len(sparse), 0, -1):
        notes = sparse[:count]
        rows = [record for record in sample if record not in notes]
        usual = set(_signs(sheet, rows, fields))
        has_gaps = rows[-1] - rows[0] >= len(rows)
        is_apart = abs(outer[count] - notes[-1]) > 1 and not has_gaps
        unusual = (set(_signs(sheet, [note], fields)) - usual for note in notes)
        score = is_apart + min(map(_weight, unusual))
        if score >= _SURE:
            return count, False
    return 0, score >= _DOUBTFUL


def _is_sparse(sheet: Sheet, record: int, width: int) -> bool:
    """Tells whether a record has few cells, apart from numbers such as totals."""
    texts = (sheet.text(record, field) for field in sheet.filled_fields(record))
    return sum(not text.isdigit() for text in texts) <= max(1, width / 2)


def _signs(sheet: Sheet, records: list[int], fields: set[int]) -> Iterator[tuple[int, _Sign]]:
    for record, field in product(records, fields):
        if text := sheet.text(record, field):
            yield from ((field, sign) for sign in _SIGNS_OF_PROSE if sign(text))


def _weight(signs: set[tuple[int, _Sign]]) -> int:
    return sum(_SIGNS_OF_PROSE[sign] for sign in {sign for _, sign in signs})
