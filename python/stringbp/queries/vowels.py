"""Which symbols of a word list are vowels."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from stringbp import _core, phonetics
from stringbp.automata import Text

_MAX_WORDS = 2000


def find_vowels(words: Sequence[Text]) -> Text:
    """By the IPA's features if they cover most of the text, or else by how symbols alternate."""
    sample = words[:: 1 + len(words) // _MAX_WORDS]
    counts = Counter(map(str, chain.from_iterable(sample)))
    features = {symbol: {*phonetics.features(symbol.lower())} for symbol in counts}
    covered = sum(n for symbol, n in counts.items() if features[symbol] & {"vowel", "consonant"})
    if 2 * covered < counts.total():
        return _core.induce_vowels(sample)
    vowels = tuple(symbol for symbol in counts if "vowel" in features[symbol])
    return vowels if any(isinstance(word, tuple) for word in sample) else "".join(vowels)
