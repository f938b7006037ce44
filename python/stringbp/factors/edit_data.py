"""What an edit model is built from, and how it is stored."""

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Kind, Text
from stringbp.errors import InputError
from stringbp.factors.edit_rows import EditRow as EditRow
from stringbp.factors.edit_rows import PackedRows
from stringbp.factors.templates import DEFAULT_TEMPLATES, parse_template
from stringbp.storage import with_prefix, without_prefix

Arrays = dict[str, NDArray[Any]]

_MAX_WEIGHTS = 1 << 25
_LATER_ARRAYS: Arrays = {
    "hidden_keys": np.zeros(0, np.uint64),
    "hidden_weights": np.zeros(0, np.float32),
    "shares": np.ones(1, np.uint64),
    "level_bitmap": np.zeros(0, np.uint64),
    "level_nibbles": np.zeros(0, np.uint8),
    "large_levels": np.zeros(0, np.int8),
    "level_step": np.zeros(0, np.float32),
}
"""What stands in for the arrays that the files of earlier versions lack."""


@dataclass(frozen=True)
class EditData:
    """The training rows, which a model keeps for its analogies, and the choice of features.

    Attributes:
        tags: The grammatical features of each column.
        classes: The user's views of symbols: for each name, the members of each class.
        copies: Whether all columns hold one kind of string, so that symbols can be copied.
    """

    tags: Sequence[Sequence[str]]
    rows: Sequence[EditRow]
    templates: Sequence[str] = DEFAULT_TEMPLATES
    classes: Mapping[str, Sequence[Text]] = field(default_factory=dict)
    analogy: bool = True
    copies: bool = True

    @classmethod
    def untrained(
        cls, templates: Sequence[str], classes: Mapping[str, Sequence[Text]] | None, analogy: bool
    ) -> "EditData":
        """A user's choices, checked, for two columns without rows."""
        if isinstance(templates, str) or not templates:
            raise InputError("templates must be a list of one or more strings")
        if analogy not in (True, False):
            raise InputError(f"analogy must be True or False, not {analogy!r}")
        for template in templates:
            parse_template(template, list(classes or ()))
        return cls(NO_PAIRS.tags, [], tuple(templates), dict(classes or {}), analogy)

    def specification(self) -> _core.EditSpecification:
        rows = self.rows
        return _core.EditSpecification(
            [[zlib.crc32(tag.encode()) >> 1 for tag in tags] for tags in self.tags],
            rows.for_core() if isinstance(rows, PackedRows) else _core.EditRows(rows),
            [parse_template(template, list(self.classes)) for template in self.templates],
            list(self.classes.values()),
            self.analogy,
            self.copies,
        )

    def with_pairs(
        self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None, seed: int
    ) -> "EditData":
        """These choices, with a row of two columns for each `(input, output)` pair."""
        data = replace(self, rows=_pair_rows(pairs, weights, seed))
        return replace(data, copies=len(set(data.pair_kinds())) == 1)

    def with_rows(self, rows: Sequence[Sequence[Text | None]], seed: int) -> "EditData":
        """These choices, with rows that have a string or `None` for each column."""
        if any(isinstance(row, str | bytes | Mapping) or len(row) != len(rows[0]) for row in rows):
            raise InputError("each row must be a list with a string or None for every column")
        cells = [each for each in map(EditRow.of, rows) if each.forms]
        if not any(len(row.forms) > 1 for row in cells):
            raise InputError("an edit model needs a row with two strings to learn from")
        kinds = {_core.kind_of(form) for row in cells for form in row.forms}
        return replace(
            self, tags=[()] * len(rows[0]), rows=_numbered(cells, seed), copies=len(kinds) == 1
        )

    def pair_kinds(self) -> tuple[Kind, Kind]:
        inputs, outputs = ({_core.kind_of(row.forms[side]) for row in self.rows} for side in (0, 1))
        if len(inputs) > 1 or len(outputs) > 1:
            raise InputError(
                "the inputs must be all str, all bytes or all tuples, and so the outputs"
            )
        return inputs.pop(), outputs.pop()

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "rows": [
                (cells, [*map(text_to_json, forms)], *rest) for cells, forms, *rest in self.rows
            ],
            "classes": {name: [*map(text_to_json, view)] for name, view in self.classes.items()},
        }

    @classmethod
    def from_json(cls, state: Mapping[str, Any]) -> "EditData":
        rows = [
            EditRow(columns, [*map(text_from_json, forms)], *rest)
            for columns, forms, *rest in state["rows"]
        ]
        classes = {name: [*map(text_from_json, view)] for name, view in state["classes"].items()}
        return cls(**{**state, "rows": rows, "classes": classes})

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Like `to_json`, but with the rows in arrays, which are smaller and quicker to load."""
        rows = PackedRows.of(self.rows)
        meta = replace(self, rows=[]).to_json() | {"packed": rows.header}
        return meta, with_prefix("rows/", rows.arrays)

    @classmethod
    def from_state(cls, meta: Mapping[str, Any], arrays: Arrays) -> "EditData":
        """Takes what `state` gives, or what `to_json` does, as in files of format 1."""
        plain = {**meta}
        packed = plain.pop("packed", None)
        data = cls.from_json(plain)
        if packed is None:
            return data
        return replace(data, rows=PackedRows(packed, without_prefix("rows/", arrays)))

    def restore(self, arrays: Arrays) -> _core.EditModel:
        """The model that `learned_arrays` was given."""
        weights = np.zeros(min(int(arrays["weight_count"][0]), _MAX_WEIGHTS), np.float32)
        weights[arrays["weight_places"]] = arrays["weights"]
        return _core.EditModel(self.specification(), _LATER_ARRAYS | arrays | {"weights": weights})


NO_PAIRS = EditData([(), ()], [])


def learned_arrays(model: _core.EditModel) -> Arrays:
    """All that a model has learned. If its weights are not rounded, the zeros are left out."""
    arrays = model.arrays()
    weights = arrays["weights"]
    places = np.flatnonzero(weights).astype(np.uint32)
    count = np.array([len(weights)])
    return arrays | {"weights": weights[places], "weight_places": places, "weight_count": count}


def _pair_rows(
    pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None, seed: int
) -> list[EditRow]:
    listed = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
    for pair in listed:
        if isinstance(pair, str | bytes) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"expected a pair (input, output), not {pair!r}")
    if not listed:
        raise InputError("a factor needs at least one pair to learn from")
    given = [1.0] * len(listed) if weights is None else list(weights)
    counts = np.array([w if isinstance(w, Real) else math.nan for w in given], dtype=float)
    if len(counts) != len(listed) or not (np.isfinite(counts) & (counts > 0)).all():
        raise InputError("give one positive, finite weight for each pair")
    for source, _ in listed:
        _core.kind_of(source)  # Refuses what is no string.
    weighted = zip(listed, counts.tolist(), strict=True)
    return _numbered([EditRow((0, 1), tuple(pair), -1, count) for pair, count in weighted], seed)


def _numbered(rows: Sequence[EditRow], seed: int) -> list[EditRow]:
    """Rows with the same first cell are one item, or each would be the others' perfect analogue."""
    keys = [(row.columns[0], row.forms[0]) for row in rows]
    distinct = dict.fromkeys(keys)
    numbers = np.random.default_rng(seed).permutation(len(distinct)).tolist()
    items = dict(zip(distinct, numbers, strict=True))
    return [row._replace(item=items[key]) for row, key in zip(rows, keys, strict=True)]


def text_to_json(text: Text) -> object:
    return {"hex": text.hex()} if isinstance(text, bytes) else text


def text_from_json(value: Any) -> Text:
    if isinstance(value, str):
        return value
    return tuple(value) if isinstance(value, list | tuple) else bytes.fromhex(value["hex"])
