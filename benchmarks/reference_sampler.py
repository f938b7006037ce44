"""The monolingual pattern sampler in plain Python, with its one-word update only."""

import math
import random
from collections import Counter
from itertools import pairwise

MOST_WORDS = 12


class ReferenceSampler:
    def __init__(self, sentences: list[list[str]], concentration: float, seed: int = 0) -> None:
        self.sentences = sentences
        self.concentration = concentration
        self.random = random.Random(seed)
        words = Counter(word for sentence in sentences for word in sentence)
        self.total = words.total()
        self.unigram = {word: count / self.total for word, count in words.items()}
        self.uses = Counter({(word,): count for word, count in words.items()})
        self.colours = [[[i] for i in range(len(sentence))] for sentence in sentences]
        poisson = {n: 1 / math.factorial(n) for n in range(1, MOST_WORDS + 1)}
        self.shapes = {
            (n, gaps): concentration * weight / sum(poisson.values()) / n / math.comb(n - 1, gaps)
            for n, weight in poisson.items()
            for gaps in range(n)
        }

    def sweep(self) -> None:
        for sentence, colours in zip(self.sentences, self.colours, strict=True):
            for position in range(len(sentence)):
                self._update(sentence, colours, position)

    def _update(self, sentence: list[str], colours: list[list[int]], position: int) -> None:
        own = next(colour for colour in colours if position in colour)
        self._count(sentence, own, -1)
        own.remove(position)
        self._count(sentence, own, 1)
        if not own:
            colours.remove(own)

        weights = [
            self._weight(sentence, sorted([*colour, position])) / self._weight(sentence, colour, 1)
            for colour in colours
        ]
        m = len(colours)
        prior = (m + 1) * (m / (m + 1)) ** len(sentence) if m else 1
        weights.append(
            prior * self._weight(sentence, [position]) / (self.total + self.concentration)
        )

        (choice,) = self.random.choices(range(m + 1), weights)
        if choice == m:
            colours.append([])
        self._count(sentence, colours[choice], -1)
        colours[choice] = sorted([*colours[choice], position])
        self._count(sentence, colours[choice], 1)

    def _count(self, sentence: list[str], colour: list[int], change: int) -> None:
        if colour:
            self.uses[_pattern(sentence, colour)] += change
            self.total += change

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
