"""The neural decoder as a model of all edges. cpp/decoder/network.h describes its networks."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.factors.edges import EdgeModel, EdgeQuery, Outputs
from stringbp.factors.edit_data import Arrays, EditData, text_from_json, text_to_json
from stringbp.storage import checked

Weights = NDArray[np.float16]
"""Those of one network, at the precision of a saved file."""

_BRACKETED = re.compile(r"([^()]+)\((.*)\)")
_Width = Annotated[int, Meta(ge=1, le=4096)]


class Shape(NamedTuple):
    """The widths of a network's layers, and the number of `layers` in its encoder."""

    embedding: _Width
    encoder: _Width
    layers: Annotated[int, Meta(ge=1, le=8)]
    state: _Width
    hidden: _Width


class Snapshot(NamedTuple):
    """Networks as they were before they saw some examples, and the tags that they knew then."""

    members: Sequence[Weights]
    known_tags: frozenset[str]


@dataclass(frozen=True)
class _Header:
    symbols: list[Any]
    symbol_features: list[list[Annotated[int, Meta(ge=0, lt=1 << 16)]]]
    tags: list[str]
    shape: Shape
    targets: list[int]
    copied_share: Annotated[float, Meta(ge=0, le=1)]
    floor: Annotated[float, Meta(ge=0, lt=1)]


def decoder_tags(columns: Sequence[Sequence[str]]) -> list[list[str]]:
    """The smallest parts of each column's tags. A column without tags gets one of its own."""
    return [[*_parts(tags)] or [f"#{column}"] for column, tags in enumerate(columns)]


def _parts(tags: Iterable[str]) -> Iterable[str]:
    """Splits `AT+ESS` in two, and `NOM(1,SG)` into `NOM`, `NOM/1` and `NOM/SG`."""
    for tag in tags:
        if match := _BRACKETED.fullmatch(tag):
            yield match[1]
            yield from (f"{match[1]}/{part}" for part in re.findall(r"[^,;+()]+", match[2]))
        else:
            yield from filter(None, tag.split("+"))


@dataclass(frozen=True, eq=False, repr=False)
class DecoderModel(EdgeModel):
    """Networks that write the output a symbol at a time, told the tags of both columns.

    Half of them work from right to left. An output's potential is the geometric mean of their
    probabilities, so the potentials for one input sum to at most 1.

    Attributes:
        columns: The tags of each column, from `decoder_tags`.
        tags: Those that have embeddings, in order. There are none if all examples had the same.
        known_tags: Those that training has shown. Others are passed over.
        targets: The columns that it has learned to write.
        copied_share: The share of the symbols of its training outputs that the inputs have too.
        floor: The least probability that any one network gives an output. It bounds the search.
        snapshots: By fold, the networks that have not seen it. They are not saved.
    """

    PROPOSING_INPUTS = 20

    design: _core.DecoderDesign
    symbols: Sequence[Text]
    shape: Shape
    members: Sequence[Weights]
    columns: Sequence[Sequence[str]]
    tags: Sequence[str]
    known_tags: frozenset[str]
    targets: frozenset[int]
    copied_share: float
    floor: float = 0.0
    snapshots: Sequence[Snapshot] = ()

    def best_outputs(
        self, queries: Sequence[EdgeQuery], count: int, beam: float, threads: int
    ) -> Outputs:
        asked = [self._for_core(query) for query in queries if self.writes(query.target)]
        found = iter(self._core.best(asked, count, beam, threads))
        return [next(found) if self.writes(q.target) else [None] * len(q.inputs) for q in queries]

    def log_probabilities(
        self, queries: Sequence[EdgeQuery], outputs: Sequence[StringList], threads: int
    ) -> Sequence[Floats]:
        return self._core.score([*map(self._for_core, queries)], outputs, self.floor, threads)

    def covers(self, source: int, target: int) -> bool:
        return self.writes(target) and not (
            self.tags and self.known_tags.isdisjoint(self.columns[source])
        )

    def reverses(self, source: int, target: int) -> bool:
        """Whether it has learned the opposite direction of an edge."""
        return source in self.targets and self.covers(target, source)

    def writes(self, column: int) -> bool:
        """Whether it has learned to write a column, or others that have some of its tags."""
        return column in self.targets or not self._target_tags.isdisjoint(self.columns[column])

    def unknown_share(self, column: int) -> float:
        """The share of a column's tags that no target of training had."""
        tags = self.columns[column]
        return (
            0.0
            if column in self.targets
            else 1 - len(self._target_tags.intersection(tags)) / len(tags)
        )

    @cached_property
    def _target_tags(self) -> frozenset[str]:
        return self.known_tags & {tag for column in self.targets for tag in self.columns[column]}

    @cached_property
    def _core(self) -> _core.Decoder:
        return _core.Decoder(self.design, self.members)

    @cached_property
    def _numbers(self) -> Mapping[str, int]:
        return {tag: number for number, tag in enumerate(self.tags) if tag in self.known_tags}

    @cached_property
    def _numbered_columns(self) -> list[list[int]]:
        return [*map(self._numbered, self.columns)]

    def _numbered(self, tags: Iterable[str]) -> list[int]:
        return [self._numbers[tag] for tag in tags if tag in self._numbers]

    def _for_core(self, query: EdgeQuery) -> tuple[StringList, list[int], list[int]]:
        columns = self._numbered_columns
        source, target = columns[query.source], columns[query.target]
        if query.row is not None and query.row.categories:
            target = target + self._numbered(query.row.categories)
        return query.inputs, source, target

    def fold_count(self) -> int:
        return len(self.snapshots)

    def without_fold(self, fold: int) -> Self:
        members, known_tags = self.snapshots[fold]
        return replace(self, members=members, known_tags=known_tags, snapshots=())

    def extended(self, data: EditData) -> Self:
        return replace(self, columns=decoder_tags(data.tags))

    def state(self) -> tuple[dict[str, Any], Arrays]:
        meta = {
            "symbols": [*map(text_to_json, self.symbols)],
            "symbol_features": self.design.symbol_features(),
            "tags": self.tags,
            "shape": list(self.shape),
            "targets": sorted(self.targets),
            "copied_share": self.copied_share,
            "floor": self.floor,
        }
        design = self.design
        return meta, {
            "costs": design.costs(),
            "actions": design.codes(),
            "weights": np.array(self.members),
        }

    @classmethod
    def restore(cls, data: EditData, meta: Any, arrays: Arrays) -> Self:
        header, columns = checked(meta, _Header), decoder_tags(data.tags)
        if not all(0 <= column < len(columns) for column in header.targets):
            raise ValueError("its decoder names a column that it does not have")
        symbols, tags = [*map(text_from_json, header.symbols)], header.tags
        design = _core.DecoderDesign(
            symbols,
            header.symbol_features,
            len(tags),
            header.shape,
            arrays["costs"],
            arrays["actions"],
        )
        model = cls(
            design,
            symbols,
            header.shape,
            list(arrays["weights"]),
            columns,
            tags,
            frozenset(tags),
            frozenset(header.targets),
            header.copied_share,
            header.floor,
        )
        model._core  # noqa: B018  Checks the weights now.
        return model
