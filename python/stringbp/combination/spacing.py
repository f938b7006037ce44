"""Cutting sentences into words and punctuation, and putting a new sentence together from them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

_MARKS = re.escape(""".,;:!?"'()[]{}¿¡«»‹›„“”‘’…–—।، 。、，；：！？（）「」""".replace(" ", ""))
_SPACE_AND_WORD = re.compile(rf"(\s*)([{_MARKS}]|\S*[^\s{_MARKS}])")


class SplitSentences:
    """The versions of one sentence, with the punctuation at the ends of words split off.

    Attributes:
        words: The words and marks of each version.
    """

    def __init__(self, sentences: Sequence[str]) -> None:
        pieces = [
            tuple(zip(*_SPACE_AND_WORD.findall(s), strict=True)) or ((), ()) for s in sentences
        ]
        self._spaces: list[tuple[str, ...]] = [spaces for spaces, _ in pieces]
        self.words: list[tuple[str, ...]] = [words for _, words in pieces]

    def join(self, words: tuple[str, ...]) -> str:
        """Spaces each pair of words as most versions do."""
        if words in self.words:
            votes = Counter(s for s, w in zip(self._spaces, self.words, strict=True) if w == words)
            return "".join(map(str.__add__, votes.most_common(1)[0][0], words))
        seen: Counter[tuple[tuple[str, str], str]] = Counter()
        for spaces, version in zip(self._spaces, self.words, strict=True):
            seen.update(zip(pairwise(version), spaces[1:], strict=True))
        usual = {pair: space for (pair, space), _ in reversed(seen.most_common())}
        between = (
            usual[pair] if pair in usual else _guess(usual, *pair) for pair in pairwise(words)
        )
        return "".join(map(str.__add__, ["", *between], words))


def _guess(usual: dict[tuple[str, str], str], left: str, right: str) -> str:
    """No space goes between two words that never met if one is a mark that clings to that side."""
    for side, word in enumerate((left, right)):
        spaces = {space for pair, space in usual.items() if pair[side] == word}
        if spaces == {""} and re.fullmatch(f"[{_MARKS}]", word):
            return ""
    return " "
