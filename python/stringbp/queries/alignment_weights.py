"""The classes of sounds that alignment tells apart, and their fitted weights.

`cpp/edit/alignment/pair_crf.cc` reads the tables in this order. `benchmarks/fit_alignment.py`
writes `alignment_weights.json`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.automata import Text
from stringbp.phonetics import features

WEIGHTS_FILE = Path(__file__).with_suffix(".json")

# A sound belongs to the first class that has one of its features.
_VOWEL_MANNERS = {"diphthong": {"diphthong"}, "vowel": {"vowel"}}
_CONSONANT_MANNERS = {
    "syllabic": {"syllabic"},
    "laryngeal": {"glottal", "pharyngeal", "epiglottal"},
    "lateral": {"lateral"},
    "nasal": {"nasal"},
    "rhotic": {"trill", "tap", "rhotic"},
    "glide": {"approximant"},
    "affricate": {"affricate"},
    "fricative": {"fricative"},
    "stop": {"consonant"},
}
_VOWEL_PLACES = {
    "open": {"open", "near-open"},
    "front": {"front", "near-front"},
    "back": {"back", "near-back"},
    "central": {"vowel"},
}
_CONSONANT_PLACES = {
    "labial": {"bilabial", "labio-dental", "labio-velar", "labio-palatal", "+lab"},
    "alveolar": {"dental", "alveolar"},
    "post-alveolar": {"post-alveolar", "alveolo-palatal", "retroflex"},
    "palatal": {"palatal"},
    "velar": {"velar", "uvular"},
    "guttural": {"consonant"},
}
_RHOTICS = set("ɹɻʁ")  # No phonetic feature unites the r-sounds; the others are trills and taps.

_BOUNDARIES = set(" +_#-=◦")  # Between words or morphemes.

# The last two are for the neighbour of a first or last symbol, and for a pair of different kinds.
_KINDS = ["unknown", "vowel", "consonant", "tone", "boundary", "edge", "unlike"]
# By falling sonority.
_MANNERS = [
    *("unknown", "tone", "boundary", "diphthong", "vowel", "syllabic", "glide", "rhotic"),
    *("lateral", "nasal", "laryngeal", "fricative", "affricate", "stop"),
]
_PLACES = ["unknown", "tone", "boundary", *_VOWEL_PLACES, *_CONSONANT_PLACES]
_FEATURES = [
    *("+son", "+cont", "+lat", "+nas", "+voi", "+cor", "+dorsal", "+lab", "+hi", "+lo", "+back"),
    *("+front", "+round", "+long", "+ant", "+strid", "primary-stress", "rhotic"),
]
_OTHER = [
    *("identical", "correspondence", "same-vowels-before", "same-vowels-after"),
    *("feature-distance", "same-manner", "same-place", "manner-distance", "place-distance"),
    *("skip-nothing", "skip-in-both"),
]
# The names of each table's rows and columns.
_TABLES = {
    "kinds": (_KINDS, _KINDS),
    "manners": (_MANNERS, _MANNERS),
    "places": (_PLACES, _PLACES),
    "kinds-before": (_KINDS, _KINDS),
    "kinds-after": (_KINDS, _KINDS),
    "manner-and-before": (_MANNERS, _KINDS),
    "manner-and-after": (_MANNERS, _KINDS),
    "vowel-context": (_KINDS, _KINDS),
    "consonant-context": (_KINDS, _KINDS),
    "feature-differs": (_KINDS, _FEATURES),
    "feature-shared": (_KINDS, _FEATURES),
    "other": (_KINDS, _OTHER),
}
PAIR_SHAPE = (len(_TABLES), 16, 32)

# In the order of ColumnFeatures in `cpp/edit/alignment/multiple_alignment.cc`.
MERGE_FEATURES = [
    *("bias", "posterior", "root-of-posterior", "score", "similarity"),
    *("highest-posterior", "highest-score", "highest-similarity"),
    *("occupancy", "log-occupancy", "occupancy-times-posterior", "occupancy-times-score"),
    *("skip-nothing", "skip-in-both"),
]
_PLAIN_EDIT_COST = 4


class AlignmentWeights(NamedTuple):
    """Those for aligning a pair of words, and those for merging two aligned groups."""

    pair: NDArray[np.float64]
    merge: Sequence[float]

    def by_name(self) -> dict[str, dict[str, float]]:
        """The weights to two decimals, without the zeros of the pair's tables."""
        named = {"merge": {n: round(w, 2) for n, w in zip(MERGE_FEATURES, self.merge, strict=True)}}
        for index, row, column in _pair_weight_names():
            if weight := round(float(self.pair[index]), 2):
                named.setdefault(row, {})[column] = weight
        return named


@cache
def fitted_weights() -> AlignmentWeights:
    named = json.loads(WEIGHTS_FILE.read_bytes())
    return AlignmentWeights(_pair_weights(named), [named["merge"][name] for name in MERGE_FEATURES])


def learned_crf(rows: Sequence[Sequence[Text]], weights: NDArray[np.float64]) -> _core.PairCrf:
    """The model of pairwise alignments for these rows of words, with their correspondences."""
    symbols = _symbols(rows)
    crf = _core.PairCrf(symbols, [_classify(str(symbol)) for symbol in symbols], weights)
    crf.learn_correspondences(rows)
    return crf


def plain_crf(rows: Sequence[Sequence[Text]]) -> _core.PairCrf:
    """Plain edit distance. A substitution saves one edit over two gaps, and a copy saves two."""
    named = {
        "kinds unknown": {"unknown": _PLAIN_EDIT_COST},
        "other unknown": {"identical": _PLAIN_EDIT_COST},
    }
    symbols = _symbols(rows)
    return _core.PairCrf(symbols, [(0, 0, 0, 0)] * len(symbols), _pair_weights(named))


def _pair_weights(named: Mapping[str, Mapping[str, float]]) -> NDArray[np.float64]:
    weights = np.zeros(PAIR_SHAPE)
    for index, row, column in _pair_weight_names():
        weights[index] = named.get(row, {}).get(column, 0)
    return weights


def _pair_weight_names() -> Iterator[tuple[tuple[int, int, int], str, str]]:
    """Yields the index of each weight, the name of its table and row, and that of its column."""
    for number, (table, (rows, columns)) in enumerate(_TABLES.items()):
        for (i, row), (j, column) in product(enumerate(rows), enumerate(columns)):
            yield (number, i, j), f"{table} {row}", column


def _symbols(rows: Sequence[Sequence[Text]]) -> Text:
    """Each symbol of the words once, as a text of their kind."""
    words = [*chain.from_iterable(rows)]
    symbols = tuple(map(str, set().union(*words)))
    return symbols if words and isinstance(words[0], tuple) else "".join(symbols)


@lru_cache(maxsize=1 << 16)
def _classify(symbol: str) -> tuple[int, int, int, int]:
    """The numbers of a symbol's kind, manner and place, and a bit for each of its features."""
    names = set(features(symbol))
    if "rhotacized" in names or names & {"trill", "tap"} or _RHOTICS.intersection(symbol):
        names.add("rhotic")
    if "vowel" in names:
        kind, manner, place = "vowel", _first(_VOWEL_MANNERS, names), _first(_VOWEL_PLACES, names)
    elif "consonant" in names:
        kind = "consonant"
        manner, place = _first(_CONSONANT_MANNERS, names), _first(_CONSONANT_PLACES, names)
    elif "tone" in names:
        kind = manner = place = "tone"
    elif symbol in _BOUNDARIES:
        kind = manner = place = "boundary"
    else:
        kind = manner = place = "unknown"
    bits = sum(1 << bit for bit, name in enumerate(_FEATURES) if name in names)
    return _KINDS.index(kind), _MANNERS.index(manner), _PLACES.index(place), bits


def _first(classes: Mapping[str, set[str]], names: set[str]) -> str:
    return next(name for name, members in classes.items() if members & names)
