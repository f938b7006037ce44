"""The sizes past which a table is refused."""

from collections.abc import Collection, Sequence
from itertools import chain

from stringbp.errors import InputError
from stringbp.tables.row import Row
from stringbp.tables.spelling import symbols_of

MAX_SYMBOLS_IN_FORM = 2_000
MAX_COLUMNS = 12_000
MAX_ALPHABET = 100_000

_LONGEST_DECOMPOSITION = 4
_SURELY_SHORT = MAX_SYMBOLS_IN_FORM // _LONGEST_DECOMPOSITION


def check_columns(name: str, columns: Collection[str]) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(
            f"{name}: has {len(columns):,} columns, and the limit is {MAX_COLUMNS:,}; "
            "check --layout, or split the table"
        )


def check_forms(
    name: str, rows: Sequence[Row], segmented: Collection[str], alphabet: set[str]
) -> None:
    """Adds the rows' symbols to `alphabet`, which has those of the table's other rows."""
    cells = [row.forms for row in rows]
    whole, spaced = list[str](), list[str]()
    if segmented:
        for column, forms in chain.from_iterable(each.items() for each in cells):
            (spaced if column in segmented else whole).extend(forms)
    else:
        whole = [*chain.from_iterable(chain.from_iterable([each.values() for each in cells]))]
    new = {*"".join(whole), *" ".join(spaced).split()} - alphabet
    are_short = max(map(len, chain(whole, spaced)), default=0) <= _SURELY_SHORT
    if are_short and len(alphabet) + len(new) <= MAX_ALPHABET:
        alphabet |= new
    else:
        _check_each_form(name, rows, segmented, alphabet)


def _check_each_form(
    name: str, rows: Sequence[Row], segmented: Collection[str], alphabet: set[str]
) -> None:
    """The slow way, which finds the line to name."""
    for row in rows:
        for column, forms in row.forms.items():
            is_segmented = column in segmented
            for form in forms:
                alphabet.update(form.split() if is_segmented else form)
                if len(form) <= _SURELY_SHORT:
                    continue
                if (length := len(symbols_of(form, is_segmented))) > MAX_SYMBOLS_IN_FORM:
                    raise InputError(
                        f"{name}, line {row.line}: the form in column {column!r} has {length:,} "
                        f"symbols, and the limit is {MAX_SYMBOLS_IN_FORM:,}; shorten or remove it"
                    )
        if len(alphabet) > MAX_ALPHABET:
            raise InputError(
                f"{name}, line {row.line}: the table passes the limit of {MAX_ALPHABET:,} "
                "different symbols; check --segmented, or split the table"
            )
