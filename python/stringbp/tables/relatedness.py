"""Permutation tests of whether cells resemble the rest of their row more than another row's."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

SHARES_A_STEM = 0.55
"""A mean similarity that needs no test: over half of the letters are common."""
_OTHER_SCRIPT = 0.05
_CONSONANT_CLASSES = str.maketrans("bfvcgqxdzjl", "pppkkkktssr", "aeiouyhw")
"""Roughly those of Dolgopolsky, which survive borrowing."""
_LEAST_WINS, _NEARLY_ALWAYS = 0.72, 0.96
"""How often a cell must prefer its own row to another. Chance gives 0.5. The strict figure tells a
transcription from glosses in a related language."""


def letters_agree(
    cells: Sequence[str], rows: Sequence[Sequence[str]], strictly: bool = False
) -> tuple[bool, float]:
    """Whether each cell shares more letters with its row than with the others, and how many.

    `rows` has the other cells of each one's row, and may go on with rows that lack the column. The
    number is the mean similarity, from 0 to 1, to the nearest of them. `strictly`, they must
    agree in nearly every row, unless their scripts differ.
    """
    from rapidfuzz.distance import Indel
    from rapidfuzz.process import cdist

    partners = [text for row in rows for text in row]
    starts = np.cumsum([0, *map(len, rows)])[:-1]

    def scores_by(spell: Callable[[str], str]) -> NDArray[np.floating]:
        texts = [*map(spell, cells)], [*map(spell, partners)]
        return np.maximum.reduceat(
            cdist(*texts, scorer=Indel.normalized_similarity), starts, axis=1
        )

    scores = scores_by(_bare)
    own = float(scores.diagonal().mean())
    if own < _OTHER_SCRIPT:
        return _prefers_own_row(scores_by(_consonants) + scores_by(_romanized), 3), own
    least_wins = _NEARLY_ALWAYS if strictly else _LEAST_WINS
    return own >= SHARES_A_STEM or _prefers_own_row(scores, 3, least_wins), own


def symbols_correspond(cells: Sequence[str], partners: Sequence[str]) -> bool:
    """The same test for columns with no letters in common, such as English and katakana.

    A cell fits a partner if, in the other rows, cells like it have partners like that one. This is
    the kernel statistic of Gretton et al. (2005), with each pair's own rows left out.
    """
    # Each row helps to score the others, so the ranks vary more than independent ones would.
    return _prefers_own_row(_kernel(cells) @ _kernel(partners), 4.5)


def _prefers_own_row(
    scores: NDArray[np.floating], deviations: float, least_wins: float = _LEAST_WINS
) -> bool:
    """`scores` says how well each cell fits each row. Its diagonal has the cells' own rows."""
    cells, rows = scores.shape
    if rows < 2:
        return False
    wins = 0.5 + np.sign(scores.diagonal()[:, None] - scores).sum() / (2 * cells * (rows - 1))
    deviation = math.sqrt(1 / (12 * cells))  # Of the mean of so many uniform ranks.
    return bool(wins >= max(least_wins, 0.5 + deviations * deviation))


def _kernel(texts: Sequence[str]) -> NDArray[np.floating]:
    """Cosines between the texts' sets of symbols and ends, centred, with zeros on the diagonal."""
    numbers: dict[object, int] = {}
    features = [
        [numbers.setdefault(key, len(numbers)) for key in (*text, (0, text[:1]), (1, text[-1:]))]
        for text in map(_bare, texts)
    ]
    vectors = np.zeros((len(texts), len(numbers)))
    for row, own in enumerate(features):
        vectors[row, own] = 1
    shares = vectors.mean(axis=0)
    vectors = (vectors - shares) / np.sqrt(shares + 0.05)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    kernel: NDArray[np.floating] = vectors @ vectors.T
    np.fill_diagonal(kernel, 0)
    return kernel


@lru_cache(4096)
def _romanized(text: str) -> str:
    return "".join(map(_sound_of, _bare(text)))


def _consonants(text: str) -> str:
    """The classes of a text's consonants, in whatever script it is."""
    classes = _romanized(text).translate(_CONSONANT_CLASSES)
    return "".join(letter for letter, _ in groupby(classes)) or text


@lru_cache(4096)
def _sound_of(letter: str) -> str:
    """A rough sound for a letter of another script: its name if short, as KA is, or its initial."""
    words = unicodedata.name(letter, "").lower().split()
    if not words or unicodedata.category(letter) not in ("Ll", "Lo"):
        return ""
    if words[0] in ("latin", "cjk"):
        return letter
    return words[-1] if len(words[-1]) < 3 else words[-1][0]


def _bare(text: str) -> str:
    """The start of a text, without case, accents or spaces."""
    letters = "".join(text[:100].casefold().split())
    if letters.isascii():
        return letters
    return "".join(
        c for c in unicodedata.normalize("NFKD", letters) if not unicodedata.combining(c)
    )
