"""What an edit model is built from, and how it is stored."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.factors.templates import DEFAULT_TEMPLATES, parse_template

Arrays = dict[str, NDArray[Any]]

_MAX_WEIGHTS = 1 << 23


class EditRow(NamedTuple):
    """Related strings, and the number of each one's column.

    Rows of one `item` are held out together, and are never each other's analogues.
    """

    columns: Sequence[int]
    forms: Sequence[Text]
    item: int = -1
    weight: float = 1.0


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

    def specification(self) -> _core.EditSpecification:
        return _core.EditSpecification(
            [[zlib.crc32(tag.encode()) >> 1 for tag in tags] for tags in self.tags],
            self.rows,
            [parse_template(template, list(self.classes)) for template in self.templates],
            list(self.classes.values()),
            self.analogy,
            self.copies,
        )

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {
            "rows": [(cells, [*map(_to_json, forms)], *rest) for cells, forms, *rest in self.rows],
            "classes": {name: [*map(_to_json, view)] for name, view in self.classes.items()},
        }

    @classmethod
    def from_json(cls, state: Mapping[str, Any]) -> "EditData":
        rows = [
            EditRow(columns, [*map(_from_json, forms)], item, weight)
            for columns, forms, item, weight in state["rows"]
        ]
        classes = {name: [*map(_from_json, view)] for name, view in state["classes"].items()}
        return cls(**{**state, "rows": rows, "classes": classes})

    def restore(self, arrays: Arrays) -> _core.EditModel:
        """The model that `learned_arrays` was given."""
        weights = np.zeros(min(int(arrays["weight_count"][0]), _MAX_WEIGHTS), np.float32)
        weights[arrays["weight_places"]] = arrays["weights"]
        return _core.EditModel(self.specification(), {**arrays, "weights": weights})


def learned_arrays(model: _core.EditModel) -> Arrays:
    """All that a model has learned, with the weights that are zero left out."""
    arrays = model.arrays()
    weights = arrays["weights"]
    places = np.flatnonzero(weights).astype(np.uint32)
    count = np.array([len(weights)])
    return arrays | {"weights": weights[places], "weight_places": places, "weight_count": count}


def _to_json(text: Text) -> object:
    return {"hex": text.hex()} if isinstance(text, bytes) else text


def _from_json(value: Any) -> Text:
    if isinstance(value, str):
        return value
    return tuple(value) if isinstance(value, list | tuple) else bytes.fromhex(value["hex"])
