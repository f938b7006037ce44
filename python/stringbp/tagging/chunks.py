"""Reads chunks off labels such as B-NP, I-NP and O, by the rules of the CoNLL-2000 shared task."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stringbp.tagging.sequences import Labelling, Offsets, borders

OUTSIDE = "O"
_CHUNK_LABEL = re.compile(r"([BIESLU])(?:-(.+))?")
_SYNONYMS = {"L": "E", "U": "S"}


class Chunks(NamedTuple):
    """Chunk i has the tokens from `cuts[i]` up to `cuts[i + 1]`. Each O is one too."""

    cuts: Offsets
    kinds: list[str]
    kind_ids: Offsets


def has_chunks(labels: Sequence[str]) -> bool:
    inside = set(labels) - {OUTSIDE}
    return bool(inside) and all(map(_CHUNK_LABEL.fullmatch, inside))


def parse(labels: Sequence[str]) -> list[tuple[str, str]]:
    """Each label's mark (B, I, E or S) and kind. Without marks, a run of one label is a chunk."""
    is_marked = has_chunks(labels)

    def parts(label: str) -> tuple[str, str]:
        if is_marked and (match := _CHUNK_LABEL.fullmatch(label)):
            return _SYNONYMS.get(match[1], match[1]), f"-{match[2] or ''}"
        return "S" if label == OUTSIDE else "I", label

    return list(map(parts, labels))


def find_chunks(labelling: Labelling) -> Chunks:
    parts = parse(labelling.names)
    kinds = sorted({kind for _, kind in parts})
    kind = np.array([kinds.index(kind) for _, kind in parts], dtype=np.int64)[labelling.ids]
    opens = np.array([mark in "BS" for mark, _ in parts], dtype=bool)[labelling.ids]
    closes = np.array([mark in "ES" for mark, _ in parts], dtype=bool)[labelling.ids]
    is_cut = borders(labelling.offsets)
    is_cut[1:-1] |= opens[1:] | closes[:-1] | (kind[1:] != kind[:-1])
    cuts = np.flatnonzero(is_cut)
    return Chunks(cuts, kinds, kind[cuts[:-1]])
