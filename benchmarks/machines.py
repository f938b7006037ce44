"""Seeded machines and messages for timing the engine."""

import itertools

import numpy as np
import pynini

import stringbp as sbp

LETTERS = "abcdefghijklmnopqrstuvwxyzäöüßé"
VOWELS = "aeiouäöü"


def contextual_edits(seed: int) -> sbp.Transducer:
    """A conditional edit transducer whose state is its last edit: 1,024 states, a million arcs.

    It copies about nine letters in ten. Every other edit is possible in every state.
    """
    rng = np.random.default_rng(seed)
    symbols = [None, *LETTERS]
    size = len(symbols)
    weights = np.exp(rng.normal(0, 1, (size, size)) + rng.normal(0, 0.5, (size * size, size, size)))
    weights[:, range(size), range(size)] *= 700
    weights[:, 0, 0] = 0
    weights /= weights.sum(axis=2, keepdims=True)
    inserting = rng.uniform(0.01, 0.04, size * size)
    weights[:, 0] *= inserting[:, None]
    weights[:, 1:] *= 1 - inserting[:, None, None]
    edits = list(enumerate(itertools.product(symbols, repeat=2)))[1:]
    arcs = [
        (state, target, a, b, row[target])
        for state, row in enumerate(weights.reshape(size * size, -1).tolist())
        for target, (a, b) in edits
    ]
    return sbp.Transducer.from_arcs(arcs, dict(enumerate(1 - inserting)))


def rewrite_grammar() -> pynini.Fst:
    """Four rules of German spelling and sound, two of them optional, each with a small cost."""
    with pynini.default_token_type("utf8"):
        anything = pynini.union(*LETTERS).closure().optimize()
        vowel = pynini.union(*VOWELS)
        rules = [
            (
                pynini.string_map([("a", "ä", "2"), ("o", "ö", "2.5"), ("u", "ü", "3")]),
                "",
                "",
                "opt",
            ),
            (pynini.string_map([("e", "", "1.5")]), "", pynini.union("n", "l") + "[EOS]", "opt"),
            (pynini.string_map([("s", "z", "0.1")]), vowel, vowel, "obl"),
            (pynini.string_map([("b", "p"), ("d", "t"), ("g", "k")]), "", "[EOS]", "obl"),
        ]
        grammar = anything
        for change, before, after, mode in rules:
            grammar @= pynini.cdrewrite(change, before, after, anything, mode=mode)
        return grammar.optimize()


def token_channel(seed: int, size: int = 5000) -> sbp.Transducer:
    """Copies a token, drops it, or swaps it for one of 20 others; inserts any of 200."""
    rng = np.random.default_rng(seed)
    arcs = [(0, 0, None, f"w{token}", rng.uniform(0, 2e-4)) for token in range(200)]
    for token in range(size):
        arcs += [(0, 0, f"w{token}", f"w{token}", 0.85), (0, 0, f"w{token}", None, 0.03)]
        others = zip(rng.choice(size, 20, replace=False), rng.dirichlet([1] * 20), strict=True)
        arcs += [(0, 0, f"w{token}", f"w{other}", 0.1 * share) for other, share in others]
    return sbp.Transducer.from_arcs(arcs, {0: 0.98}, kind="token")


def sentence(seed: int, size: int = 5000) -> tuple[str, ...]:
    return tuple(f"w{token}" for token in np.random.default_rng(seed).integers(size, size=10))


def words(seed: int, count: int) -> dict[str, float]:
    """Different words of three or four syllables, with Zipf's frequencies."""
    rng = np.random.default_rng(seed)
    consonants = [letter for letter in LETTERS[:26] if letter not in VOWELS]
    syllables = [
        c + v + coda for c in consonants for v in VOWELS for coda in ("", "", "", "n", "d")
    ]
    found: dict[str, float] = {}
    while len(found) < count:
        places = rng.integers(len(syllables), size=rng.integers(3, 5))
        found.setdefault("".join(syllables[place] for place in places), 0.1 / (len(found) + 1))
    return found
