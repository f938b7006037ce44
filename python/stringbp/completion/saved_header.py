"""What the header of a saved table model must hold, so that a damaged one is refused at once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

from stringbp.completion.blueprints import Pruning
from stringbp.completion.corpus_bias import CorpusBias
from stringbp.completion.early_exits import EarlyExit, Stage
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.graphs import FAMILIES, Edge
from stringbp.completion.items import Columns
from stringbp.completion.known_words import KnownWords
from stringbp.factors.edit_data import EditData
from stringbp.storage import checked
from stringbp.tables.options import EFFORTS, Options

_Coefficient = Annotated[float, Meta(ge=-20, le=20)]  # A fit keeps each within 4 of its prior.
_Count = Annotated[float, Meta(ge=0, le=1e308)]
_Tally = Annotated[int, Meta(ge=0, lt=2**31)]


class _Reading(TypedDict):
    layout: str | None
    holes: str | None
    id: str | None
    segmented: str | list[str]
    columns: list[str]
    paradigms: dict[str, list[list[str]]]
    roles: NotRequired[dict[str, Literal["forms", "category", "id", "carried"]]]
    variants: NotRequired[Annotated[str, Meta(min_length=1)] | None]
    absent: NotRequired[list[str]]
    long: NotRequired[Annotated[list[str], Meta(min_length=3, max_length=3)] | None]
    lexicon: NotRequired[tuple[str, bool, bool] | None]
    features_field: NotRequired[int]


@dataclass(frozen=True)
class _Header:
    columns: Columns
    family: str
    edges: list[Edge]
    words: dict[str, dict[str, _Count]]
    reading: _Reading
    tempering: dict[str, dict[str, _Coefficient]]  # Format 1's name for the factor weights.
    held_out: dict[str, tuple[_Tally, _Tally]] | None = None
    effort: str = "low"
    known: KnownWords = field(default_factory=KnownWords)
    seed: _Tally = 0
    chosen_root: str | None = None
    chooses_factors: bool = False
    corpus_bias: CorpusBias | None = None
    exits: dict[Stage, EarlyExit] = field(default_factory=dict)
    pruning: Pruning = field(default_factory=Pruning)


def read_header(meta: Mapping[str, Any], data: EditData) -> dict[str, Any]:
    """Returns those fields of a `Fitted` that are plain data, or raises a ValueError."""
    header = checked(meta, _Header)
    columns = header.columns
    count = len(set(columns.names))
    numbers = [columns.root, *columns.hidden, *(end for edge in header.edges for end in edge)]
    if not count == len(columns.names) == len(columns.tags) == len(data.tags):
        raise ValueError("its lists of columns differ in length")
    if not all(0 <= number < count for number in numbers) or header.words.keys() - columns.names:
        raise ValueError("it names a column that it does not have")
    known = {name for words in header.known.words.values() for w in words for name in w.forms}
    if known.difference(columns.names):
        raise ValueError("a known word has a column that the model lacks")
    if header.family not in ("auto", "given", *FAMILIES):
        raise ValueError(f"{header.family!r} is no graph")
    if header.effort not in EFFORTS:
        raise ValueError(f"{header.effort!r} is no effort")
    if any(source == target for source, target in header.edges):
        raise ValueError("an edge joins a column to itself")
    if header.family not in ("given", "loopy"):  # Raises a ValueError if a tree has a cycle.
        TopologicalSorter({target: [source] for source, target in header.edges}).prepare()
    if not all(any(counts.values()) for counts in header.words.values()):
        raise ValueError("a word list is empty")
    Options(header.reading["layout"], header.reading["holes"])
    fields = vars(header).copy()
    factor_weights = FactorWeights(**fields.pop("tempering"))
    return fields | {"factor_weights": factor_weights}
