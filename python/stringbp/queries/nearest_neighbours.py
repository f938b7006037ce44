"""Searches of the rows that a model learned from."""

from collections import defaultdict
from collections.abc import Sequence

from rapidfuzz.distance import Postfix

from stringbp.automata import Text
from stringbp.completion.categories import symbol_change
from stringbp.completion.items import Item
from stringbp.factors.edit_data import EditRow

_MAX_ROWS_WITH_FORM = 50
"""A commoner form, such as an auxiliary, does not tell which row it is in."""


def already_learned(items: Sequence[Item], rows: Sequence[EditRow]) -> set[int]:
    """The indices of the items that are among the rows, perhaps with a few cells changed.

    Such an item agrees with a row in two cells or more, and in most of those that both have.
    """
    having = defaultdict(list)
    for number, row in enumerate(rows):
        for cell in zip(row.columns, row.forms, strict=True):
            having[cell].append(number)

    def is_same(item: Item, row: EditRow) -> bool:
        cells = zip(row.columns, row.forms, strict=True)
        agreements = [form in item.forms[column] for column, form in cells if column in item.forms]
        return sum(agreements) > max(1, len(agreements) / 2)

    def is_learned(item: Item) -> bool:
        found = [having.get((c, form), ()) for c, forms in item.forms.items() for form in forms]
        telling = [numbers for numbers in found if 0 < len(numbers) <= _MAX_ROWS_WITH_FORM]
        near = {number for numbers in telling or found for number in numbers}
        return any(is_same(item, rows[number]) for number in near)

    return {index for index, item in enumerate(items) if is_learned(item)}


class Changes:
    """The pairs of forms that the rows have in two columns, by the symbols that come and go.

    This is how the model's analogy groups them too.
    """

    def __init__(self, rows: Sequence[EditRow], source: int, target: int) -> None:
        self._pairs: dict[object, list[tuple[Text, Text]]] = defaultdict(list)
        self.count = 0
        for row in rows:
            forms = dict(zip(row.columns, row.forms, strict=True))
            if source in forms and target in forms:
                pair = forms[source], forms[target]
                self._pairs[symbol_change(*pair)].append(pair)
                self.count += 1

    def like(self, before: Text, after: Text) -> list[tuple[Text, Text]]:
        """The pairs that change as these two do; first those that end most like them."""

        def shared_ending(pair: tuple[Text, Text]) -> int:
            return Postfix.similarity(pair[0], before) + Postfix.similarity(pair[1], after)

        return sorted(
            self._pairs.get(symbol_change(before, after), ()), key=shared_ending, reverse=True
        )
