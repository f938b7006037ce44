"""The completed paradigms as a finite-state analyser."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from stringbp import _core
from stringbp.automata import Transducer
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.errors import InputError
from stringbp.queries.completed import predict_holes, root_column, tables_for
from stringbp.storage import StrPath, atomic_write
from stringbp.tables.coercion import TableLike
from stringbp.tables.options import DEFAULT_EXPORT_THRESHOLD, EXPORT_FORMATS
from stringbp.tables.side_files import Predictions, row_label
from stringbp.tables.table import Table

_TEXT_SUFFIXES = (".att", ".txt")
_BREAK = re.compile(r"[\t\r\n]")


def export(
    table: TableLike,
    path: StrPath,
    model: TableModel | None = None,
    *,
    format: str | None = None,
    threshold: float = DEFAULT_EXPORT_THRESHOLD,
    train: Sequence[TableLike] = (),
    progress: Progress | None = None,
) -> Transducer:
    """Writes and returns a minimal transducer from each form to `lemma+column`.

    It has the given forms, and the guesses whose probability is at least `threshold`.

    Args:
        format: "openfst", whose labels are code points; or AT&T text for "hfst" or "foma", which
            differ in how they write a space. By default "hfst" for a file named `.att` or `.txt`.
        model: It fills the holes. If it is needed and unfitted, it first learns from the table and
            from `train`.
    """
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold must be a probability from 0 to 1, not {threshold!r}")
    format = format or ("hfst" if Path(path).suffix.lower() in _TEXT_SUFFIXES else "openfst")
    if format not in EXPORT_FORMATS:
        raise InputError(f"format must be one of {', '.join(EXPORT_FORMATS)}, not {format!r}")
    model = model or TableModel()
    table, *more = tables_for(model, table, *train)
    predictions = predict_holes(table, model, more, progress)
    entries = list(_entries(table, root_column(table, model), predictions, threshold))
    if not entries:
        raise InputError(f"{table.name}: has no forms to export; fill some cells")
    transducer = Transducer(_core.lexicon_transducer(entries), "char", "char")
    if format == "openfst":
        transducer.write(path, "standard")
    else:
        names = {None: "@0@", " ": "@_SPACE_@" if format == "hfst" else " "}
        with atomic_write(path) as file:
            file.writelines(line.encode() for line in _att_lines(entries, names))
    return transducer


def _entries(
    table: Table, root: str, predictions: Predictions, threshold: float
) -> Iterator[tuple[str, str, str]]:
    """Each form with its lemma and tag. A row with no sure lemma goes by its label."""
    for index, row in enumerate(table.rows):
        forms = dict(row.forms)
        for column in row.holes:
            guesses = predictions.get((index, column), ())[:1]
            forms[column] = tuple(form for form, p in guesses if form and p >= threshold)
        lemma = (forms.get(root) or [row_label(table, row)])[0]
        for column, variants in forms.items():
            # A UniMorph lemma is no cell, since its form is listed under the cell's own tags.
            for form in variants if column != table.root else ():
                yield _BREAK.sub(" ", form), _BREAK.sub(" ", lemma), _BREAK.sub(" ", f"+{column}")


def _att_lines(entries: Sequence[tuple[str, str, str]], names: Mapping[Any, str]) -> Iterator[str]:
    """A letter and its combining marks are one symbol here, since foma reads its input so."""
    letters = [(_letters(form), _letters(lemma), (*tag,)) for form, lemma, tag in entries]
    arcs = Transducer(_core.lexicon_transducer(letters), "token", "token").arcs()
    # These tools start at state 0, so it changes numbers with the start state.
    number = {0: arcs.start, arcs.start: 0}
    ends = ([number.get(n, n) for n in side.tolist()] for side in (arcs.sources, arcs.targets))
    tapes = ([names.get(each, str(each)) for each in tape] for tape in (arcs.inputs, arcs.outputs))
    for fields in sorted(zip(*ends, *tapes, strict=True)):
        yield "\t".join(map(str, fields)) + "\n"
    for state in (arcs.log_finals == 0).nonzero()[0].tolist():
        yield f"{number.get(state, state)}\n"


def _letters(form: str) -> tuple[str, ...]:
    if form.isascii():
        return tuple(form)
    letters: list[str] = []
    for symbol in form:
        if letters and letters[-1] != " " and unicodedata.combining(symbol):
            letters[-1] += symbol
        else:
            letters.append(symbol)
    return tuple(letters)
