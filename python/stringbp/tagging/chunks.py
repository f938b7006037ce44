"""Reads chunks off labels such as B-NP, I-NP and O, by the rules of the CoNLL-2000 shared task."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stringbp import _core
from stringbp.tagging.arrays import Ids, Offsets
from stringbp.tagging.sequences import Labelling

OUTSIDE = "O"
_CHUNK_LABEL = re.compile(r"([BIESLUM])(?:-(.+))?")
_SYNONYMS = {"L": "E", "U": "S", "M": "I"}


class Chunks(NamedTuple):
    """Chunk i has the tokens from `cuts[i]` up to `cuts[i + 1]`. Each O is one too."""

    cuts: Offsets
    kinds: list[str]
    kind_ids: Ids


def has_chunks(labels: Sequence[str]) -> bool:
    inside = set(labels) - {OUTSIDE}
    marks = {label[:1] for label in inside}
    if "M" in marks and not marks >= {"B", "E"}:  # A middle needs a beginning and an end.
        return False
    return bool(inside) and all(map(_CHUNK_LABEL.fullmatch, inside))


def stray_label(labels: Sequence[str]) -> str | None:
    """Among labels of which some mark chunks, one that does not."""
    if not any(label.startswith(("B-", "I-")) for label in labels):
        return None
    return next((x for x in labels if x != OUTSIDE and not _CHUNK_LABEL.fullmatch(x)), None)


def parse(labels: Sequence[str], as_runs: bool = False) -> list[tuple[str, str]]:
    """Each label's mark (B, I, E or S) and kind. Without marks, a run of one label is a chunk."""
    is_marked = has_chunks(labels) and not as_runs

    def parts(label: str) -> tuple[str, str]:
        if is_marked and (match := _CHUNK_LABEL.fullmatch(label)):
            return _SYNONYMS.get(match[1], match[1]), f"-{match[2] or ''}"
        return "S" if label == OUTSIDE else "I", label

    return list(map(parts, labels))


def chunking(labelling: Labelling, as_runs: bool = False) -> tuple[_core.Chunking, list[str]]:
    """The chunks as the core holds them, and the names of their kinds."""
    parts = parse(labelling.names, as_runs)
    kinds = sorted({kind for _, kind in parts})
    marks = [(kinds.index(kind), mark in "BS", mark in "ES") for mark, kind in parts]
    return _core.Chunking(marks, labelling.raw_ids, labelling.raw_offsets), kinds


def find_chunks(labelling: Labelling, as_runs: bool = False) -> Chunks:
    chunks, kinds = chunking(labelling, as_runs)
    return Chunks(chunks.cuts(), kinds, chunks.kinds())
