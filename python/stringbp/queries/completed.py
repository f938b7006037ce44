"""A table's rows with the model's guesses in their holes, as the queries read them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stringbp.automata import Text
from stringbp.completion.items import Columns
from stringbp.completion.model import TableModel
from stringbp.completion.training import Progress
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


def fitted_model(
    table: Table, model: TableModel | None, train: Sequence[Table], progress: Progress | None
) -> TableModel:
    """The model, which first learns from all the tables unless it is fitted already."""
    model = model or TableModel()
    return model.fit(table, *train, progress=progress) if model.must_learn(train) else model


def predict_holes(
    table: Table, model: TableModel | None, train: Sequence[Table], progress: Progress | None
) -> Predictions:
    """Each hole's best form. Nothing is learned for a table without holes."""
    if not table.hole_count:
        return {}
    return fitted_model(table, model, train, progress).predict(table, progress=progress)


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
