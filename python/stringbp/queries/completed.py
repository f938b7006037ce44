"""A table's rows with the model's guesses in their holes, as the queries read them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stringbp.automata import Text
from stringbp.completion.items import Columns
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.tables.coercion import TableLike, as_tables
from stringbp.tables.names import nfc
from stringbp.tables.side_files import Predictions
from stringbp.tables.table import Table


class Word(NamedTuple):
    """One row, with a form for each cell that has any, in the order of the table's columns.

    Attributes:
        label: The row's id, or else its citation form.
        citation: Its first given form; or its shortest, if the rows go by ids and not by lemmas.
        given: Those of its forms that are no guesses.
    """

    label: str
    citation: str
    forms: Mapping[str, Text]
    given: Mapping[str, Text]


def tables_for(model: TableModel, *tables: TableLike) -> list[Table]:
    """The tables, with their columns in the roles that the model has or would give them."""
    return as_tables(tables, None if model.must_learn() else model.reading)


def root_column(table: Table, model: TableModel) -> str:
    """The model's root, or the one that it would take. If the table lacks it, the first column."""
    if model.must_learn():
        columns = Columns.of([table], model.root, model.hidden)
    else:
        columns = model.fitted.columns
    return columns.root_name if columns.root_name in table.columns else table.columns[0]


def predict_holes(
    table: Table, model: TableModel, train: Sequence[Table], progress: Progress | None
) -> Predictions:
    """Each hole's best form. If there are holes, an unfitted model first learns from the tables."""
    if not table.hole_count:
        return {}
    if model.must_learn(train):
        model.fit(table, *train, progress=progress)
    found = model.predict(table, progress=progress)
    return {cell: each for cell, each in found.items() if cell[1] in table.rows[cell[0]].asked}


def completed_words(table: Table, columns: Columns, predictions: Predictions) -> list[Word]:
    """Of a cell's variants, a word has the first."""
    place = {column: number for number, column in enumerate(table.columns)}
    words = []
    for index, row in enumerate(table.rows):
        forms = {column: variants[0] for column, variants in row.forms.items()}
        shown = [*forms.values()] or [f"line {row.line}"]
        citation = min(shown, key=len) if table.id else shown[0]
        for column in row.holes:
            if (guesses := predictions.get((index, column))) and guesses[0][0]:
                forms[column] = guesses[0][0]
        texts = {c: columns.encode(c, forms[c]) for c in sorted(forms, key=place.__getitem__)}
        given = {column: text for column, text in texts.items() if column in row.forms}
        words.append(Word((table.id and row.key) or citation, citation, texts, given))
    return words


def written(text: Text) -> str:
    """Symbols as a reader should see them: tokens with spaces between them."""
    return nfc(text if isinstance(text, str) else " ".join(map(str, text)))
