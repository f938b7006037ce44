"""The monolingual pattern sampler in plain Python, with the same model and updates."""

import math
import random
from collections import Counter
from itertools import pairwise

MOST_WORDS = 12


class ReferenceSampler:
    def __init__(
        self, sentences: list[list[str]], concentration: float, mean_words: float = 1
    ) -> None:
        self.sentences = sentences
        self.concentration = concentration
        self.random = random.Random(0)
        words = Counter(word for sentence in sentences for word in sentence)
        self.total = words.total()
        self.unigram = {word: count / self.total for word, count in words.items()}
        self.uses = Counter({(word,): count for word, count in words.items()})
        self.colours = [[[i] for i in range(len(sentence))] for sentence in sentences]
        poisson = {n: mean_words**n / math.factorial(n) for n in range(1, MOST_WORDS + 1)}
        self.shapes = {
            (n, gaps): concentration * weight / sum(poisson.values()) / n / math.comb(n - 1, gaps)
            for n, weight in poisson.items()
            for gaps in range(n)
        }

    def sweep(self) -> None:
        for sentence, colours in zip(self.sentences, self.colours, strict=True):
            for position in range(len(sentence)):
                self._move(sentence, colours, [position])
                own = next(colour for colour in colours if position in colour)
                if position < own[-1]:
                    self._move(sentence, colours, own[own.index(position) :])

    def _move(self, sentence: list[str], colours: list[list[int]], held: list[int]) -> None:
        """Draws a colour for one word, or for the tail of a colour, which must stay a tail."""
        own = next(colour for colour in colours if held[0] in colour)
        self._change(sentence, own, [position for position in own if position not in held])
        if not own:
            colours.remove(own)

        choices = [colour for colour in colours if len(held) == 1 or colour[-1] < held[0]]
        weights = [
            self._weight(sentence, sorted(colour + held)) / self._weight(sentence, colour, 1)
            for colour in choices
        ]
        m = len(colours)
        prior = (m + 1) * (m / (m + 1)) ** len(sentence) if m else 1
        weights.append(prior * self._weight(sentence, held) / (self.total + self.concentration))

        (chosen,) = self.random.choices([*choices, []], weights)
        if not chosen:
            colours.append(chosen)
        self._change(sentence, chosen, sorted(chosen + held))

    def _change(self, sentence: list[str], colour: list[int], positions: list[int]) -> None:
        for words, change in ((colour, -1), (positions, 1)):
            if words:
                self.uses[_pattern(sentence, words)] += change
                self.total += change
        colour[:] = positions

    def _weight(self, sentence: list[str], colour: list[int], own_uses: int = 0) -> float:
        pattern = _pattern(sentence, colour)
        base = self.shapes.get((len(colour), len(pattern) - len(colour)), 0.0)
        for position in colour:
            base *= self.unigram[sentence[position]]
        return self.uses.get(pattern, 0) - own_uses + base


def _pattern(sentence: list[str], colour: list[int]) -> tuple[str | None, ...]:
    pattern: list[str | None] = [sentence[colour[0]]]
    for before, position in pairwise(colour):
        if position > before + 1:
            pattern.append(None)
        pattern.append(sentence[position])
    return tuple(pattern)
