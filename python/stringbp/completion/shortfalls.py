"""Why holes stayed unfilled, and which symbols were unseen. It adds up over the rows of a file."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from stringbp.completion.fitted import Fitted
from stringbp.completion.unseen_symbols import BackedOff
from stringbp.tables.counts import Unfilled
from stringbp.tables.names import listed
from stringbp.tables.row import Row


class Shortfalls:
    """`fitted` must include the columns of the rows that are added."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._unfilled: dict[str, Unfilled] = {}
        self._unseen: Counter[str] = Counter()
        self._rows_with_unseen = 0

    def add_all(self, rows: Sequence[Row], answers: Sequence[Collection[str]]) -> None:
        """Like `add` for each row, but far quicker if all their symbols are familiar."""
        are_familiar = self._are_familiar(map(self._fitted.known.extend, rows))
        for row, answered in zip(rows, answers, strict=True):
            if not are_familiar or len(answered) < len(row.holes) + len(row.unknown_categories):
                self.add(row, answered)

    def _are_familiar(self, rows: Iterable[Row]) -> bool:
        forms: dict[str, list[str]] = defaultdict(list)
        for row in rows:
            for column, alternatives in row.forms.items():
                forms[column] += alternatives
        return all(
            own.are_familiar(each)
            for column, each in forms.items()
            if (own := self._fitted.alphabets.get(column))
        )

    def add(self, row: Row, answered: Collection[str]) -> None:
        """`answered` has those of the row's holes that got an answer."""
        extended = self._fitted.known.extend(row)
        if not extended.asked:
            return
        backed_off = BackedOff.of(extended, self._fitted.alphabets)
        self._unseen.update(unseen := backed_off.unseen)
        self._rows_with_unseen += bool(unseen)
        for column in row.asked:
            if column not in answered:
                reason, hole = self._reason(extended, backed_off, column), (row.line, column)
                earlier = self._unfilled.get(reason, Unfilled(0, []))
                self._unfilled[reason] = earlier.joined(Unfilled(1, [hole]))

    def _reason(self, row: Row, backed_off: BackedOff, column: str) -> str:
        if not row.forms:
            return "the row has no form to start from"
        if not backed_off.row.forms:
            return "training showed none of the row's symbols"
        if column in row.unknown_categories:
            return "training showed no value of the category"
        numbers = self._fitted.columns.numbers
        shared_rows = self._fitted.model.shared_rows[numbers[column]]
        if not shared_rows[[numbers[source] for source in row.forms]].any():
            return "no training row has the column together with one that the row has"
        return "no candidate fits the graph, the constraints and the column's symbols"

    def warnings(self) -> Iterator[str]:
        if self._unseen:
            symbols = listed(_shown(symbol) for symbol, _ in self._unseen.most_common())
            rows = self._rows_with_unseen
            yield f"rows with symbols that training never showed: {rows:,} ({symbols})"
        for reason, unfilled in self._unfilled.items():
            holes = listed(
                (f"{column} (line {line})" for line, column in unfilled.first), count=unfilled.count
            )
            yield f"could not fill {unfilled.count:,}: {holes}, since {reason}"


def _shown(symbol: str) -> str:
    """Symbols that would be invisible, or would cling to their neighbour, go by their numbers."""
    if unicodedata.category(symbol[0])[0] in "CMZ":
        return " ".join(f"U+{ord(each):04X}" for each in symbol)
    return symbol
