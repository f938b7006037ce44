"""The small files that go with a table: graphs, word lists and candidates."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, repeat
from operator import itemgetter

from stringbp.errors import InputError
from stringbp.storage import StrPath, atomic_write, read_lines
from stringbp.tables.io.formats import encode_list, is_lexicon_name, is_workbook
from stringbp.tables.io.text_files import TAB
from stringbp.tables.names import nfc
from stringbp.tables.row import Row
from stringbp.tables.table import Cell, Table

Candidates = Sequence[tuple[str, float]]
Predictions = Mapping[Cell, Candidates]
"""The candidates for each hole with their probabilities, best first."""

_COMMENT = re.compile(r"(^|\s)#(\s.*|$)|^\s*#.*")
_COUNT_WITHOUT_TAB = re.compile(r"^([^\t]*?[^\t ,;])[ ,;]+(\d[\d.]*)$")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_BREAK = re.compile(r"[\t\r\n]")


def read_graph(path: StrPath) -> list[tuple[str, str, int]]:
    """Returns the source column, target column and line number of each edge.

    `Table.column` finds the columns that the names stand for.
    """
    edges = []
    for number, line in enumerate(read_lines(path), 1):
        text = nfc(_COMMENT.sub("", line)).strip()
        names = _fields(text) if TAB in text else text.split()
        if len(names) == 2:
            edges.append((names[0], names[1], number))
        elif names:
            raise InputError(
                f"{path}, line {number}: expected two column names; put one tab between them"
            )
    if not edges:
        raise InputError(f"{path}: has no edges; write two column names on each line")
    return edges


def read_words(path: StrPath) -> dict[str, float]:
    """Returns each word's count. A line without one counts 1, and repeated words add up.

    A count follows a tab, or else a space, comma or semicolon if every line has one.
    """
    counts: dict[str, float] = {}
    for word, count in _counted_words(path):
        counts[word] = counts.get(word, 0) + count
    if not any(counts.values()):
        raise InputError(f"{path}: has no words; write one on each line")
    return counts


def _counted_words(path: StrPath) -> Iterator[tuple[str, float]]:
    lines = {n: line.rstrip() for n, line in enumerate(read_lines(path), 1) if line.strip()}
    if all(map(_COUNT_WITHOUT_TAB.fullmatch, lines.values())):
        lines = {n: _COUNT_WITHOUT_TAB.sub(r"\1\t\2", line) for n, line in lines.items()}
    entries = {n: line.partition(TAB)[::2] for n, line in lines.items()}
    pointed = [text.strip() for _, text in entries.values() if "." in text]
    # Among whole numbers, "1.400" may be how a spreadsheet wrote 1400.
    points_are_unclear = len(pointed) < len(entries) and all(map(_THOUSANDS.fullmatch, pointed))
    for number, (word, text) in entries.items():
        try:
            count = float(text or 1)
        except ValueError:
            count = math.nan
        if points_are_unclear and "." in text:
            raise InputError(
                f"{path}, line {number}: the point in {text.strip()} may mark thousands; "
                "remove it if so, or else add a final 0"
            )
        if not (word.strip() and 0 <= count < math.inf):
            raise InputError(
                f"{path}, line {number}: {lines[number][:40]!r} is not a word with a count; "
                "write a word alone, or a word, a tab and a number such as 1250"
            )
        yield nfc(word.strip()), count


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split(TAB) if field.strip()]


def best_forms(predictions: Predictions) -> dict[Cell, str]:
    """Returns the answers that `Table.filled` takes."""
    return {cell: candidates[0][0] for cell, candidates in predictions.items() if candidates}


def write_candidates(path: StrPath, table: Table, predictions: Predictions) -> None:
    """Writes a line for each candidate, in the order of the table's holes.

    A file that is named as a lexicon gets the table, with an entry for each candidate.
    """
    if is_lexicon_name(path):
        table.filled_with_all(predictions).write(path)
        return
    rows = (
        (row, {column: predictions.get((index, column), ()) for column in row.asked})
        for index, row in enumerate(table.rows)
    )
    write_candidate_lines(path, [candidate_lines(table, rows)])


def candidate_lines(table: Table, rows: Iterable[tuple[Row, Mapping[str, Candidates]]]) -> bytes:
    """Gathers the fields of all lines, for one call to format them."""
    starts, lists = [], []
    for row, answers in rows:
        label = _unbroken(row_label(table, row))
        for column in row.holes + row.unknown_categories:
            if candidates := answers.get(column):
                starts.append(f"{label}\t{_unbroken(column)}")
                lists.append(candidates)
    counts, pairs = [*map(len, lists)], [*chain.from_iterable(lists)]
    forms = [*map(itemgetter(0), pairs)]
    fields: list[object] = [None] * (3 * len(pairs))
    fields[0::3] = chain.from_iterable(map(repeat, starts, counts))
    fields[1::3] = forms if "".join(forms).isprintable() else map(_unbroken, forms)
    fields[2::3] = map(itemgetter(1), pairs)
    return ("".join(map(_ranked_lines, counts)) % tuple(fields)).encode()


@lru_cache(64)
def _ranked_lines(count: int) -> str:
    return "".join(f"%s\t{rank}\t%s\t%.6g\n" for rank in range(1, count + 1))


def write_candidate_lines(path: StrPath, pieces: Iterable[bytes]) -> None:
    header = tab_separated([("row", "column", "rank", "form", "probability")])
    write_list(path, chain([header], pieces))


def write_list(path: StrPath, pieces: Iterable[bytes]) -> None:
    """Writes tab-separated lines, some at a time, in the format that the file's name says."""
    if is_workbook(path):
        pieces = [b"".join(pieces)]
    with atomic_write(path) as file:
        file.writelines(encode_list(piece, path) for piece in pieces)


def row_label(table: Table, row: Row) -> str:
    """A row's key; or its line number, if the key is itself empty or a hole."""
    has_key = row.key and (table.columns[0] in row.forms or table.id)
    return row.key if has_key else f"line {row.line}"


def percent(probability: float) -> str:
    """Rounds down, so that nothing looks certain."""
    return f"{int(100 * probability)}%" if probability >= 0.01 else "<1%"


def tab_separated(lines: Iterable[Iterable[str]]) -> bytes:
    """Joins fields, in which any tab or line break becomes a space."""
    return "".join(TAB.join(map(_unbroken, fields)) + "\n" for fields in lines).encode()


def _unbroken(text: str) -> str:
    return text if text.isprintable() else _BREAK.sub(" ", text)
