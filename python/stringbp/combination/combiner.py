"""A factor graph for each sentence: one hidden string, seen through a channel by each system."""

import math
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, cast, get_args

from stringbp.automata import Text
from stringbp.combination.factors import NgramChannel, Splices
from stringbp.combination.spacing import SplitSentences
from stringbp.errors import InputError
from stringbp.factors.base import Factor
from stringbp.inference import Belief, FactorGraph, infer_many
from stringbp.storage import require_parallel

Level = Literal["word", "char"]

_HIDDEN = "hidden"
_SENTENCES_PER_BATCH = 256


class Candidate(NamedTuple):
    """`string` is the sentence as factors see it. `prob` is its share among the candidates."""

    sentence: str
    string: Text
    prob: float


@dataclass(frozen=True, kw_only=True)
class Combiner:
    """Combines systems. Each method takes a list of sentences for each system.

    Attributes:
        weights: How much each system counts; only their ratios matter. By default they are equal.
        level: Whether a sentence is made of words and punctuation marks, or of characters.
        channel: The factor between the hidden sentence and each output.
        priors: More factors on the hidden sentence alone, such as a `PatternFactor`.
        k: How many spliced candidates to weigh, besides the outputs themselves.
        threads: The default is every core. Results do not depend on it.
    """

    weights: Sequence[float] | None = None
    level: Level = "word"
    channel: NgramChannel = field(default_factory=NgramChannel)
    priors: Sequence[Factor] = ()
    k: int = 20
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.level not in get_args(Level):
            raise InputError(f"level must be 'word' or 'char', not {self.level!r}")
        weights = [1.0] if self.weights is None else self.weights
        if not (all(weight >= 0 for weight in weights) and 0 < sum(weights) < math.inf):
            raise InputError("weights must be finite, none negative and not all zero")

    def combine(
        self,
        outputs: Sequence[Sequence[str]],
        progress: Callable[[str, int, int], None] | None = None,
    ) -> list[str]:
        """The likeliest hidden sentence for each line."""
        sentences = []
        for belief, spell in self._infer(outputs):
            sentences.append(spell(belief.best(1)[0][0]))
            if progress:
                progress("combining", len(sentences), len(outputs[0]))
        return sentences

    def candidates(self, outputs: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """Each line's candidates, best first."""
        return [
            [
                Candidate(spell(string), string, prob)
                for string, prob in belief.best(len(belief.candidates))
            ]
            for belief, spell in self._infer(outputs)
        ]

    def _infer(
        self, outputs: Sequence[Sequence[str]]
    ) -> Iterator[tuple[Belief, Callable[[Text], str]]]:
        """Yields each line's belief, and the function that makes a sentence of its strings."""
        shares = self._shares(outputs)
        names = [f"system {number + 1}" for number in range(len(outputs))]
        systems = require_parallel([list(sentences) for sentences in outputs], names)
        lines = list(zip(*(systems[number] for number in shares), strict=True))

        template = FactorGraph()
        template.add_factor(Splices(self.channel, list(shares.values())), _HIDDEN, *shares)
        for system, share in shares.items():
            template.add_factor(self.channel, _HIDDEN, system, weight=share)
        for prior in self.priors:
            template.add_factor(prior, _HIDDEN)

        options: dict[str, Any] = {"threads": self.threads} if self.threads else {}
        for start in range(0, len(lines), _SENTENCES_PER_BATCH):
            batch = [
                _Line(line, self.level) for line in lines[start : start + _SENTENCES_PER_BATCH]
            ]
            graphs = [template.copy() for _ in batch]
            for graph, line in zip(graphs, batch, strict=True):
                for system, string in zip(shares, line.strings, strict=True):
                    graph.observe(system, string)
            for beliefs, line in zip(infer_many(graphs, self.k, **options), batch, strict=True):
                yield beliefs[_HIDDEN], line.spell

    def _shares(self, outputs: Sequence[Sequence[str]]) -> dict[int, float]:
        """The weights that are not zero, scaled to sum to 1, by the system's number."""
        if not outputs or any(isinstance(sentences, str) for sentences in outputs):
            raise InputError("give a list of sentences for each of one or more systems")
        weights = [1.0] * len(outputs) if self.weights is None else self.weights
        if len(weights) != len(outputs):
            raise InputError(f"there are {len(weights)} weights for {len(outputs)} systems")
        return {number: weight / sum(weights) for number, weight in enumerate(weights) if weight}


class _Line:
    """The systems' versions of one sentence, as strings in which equal text has equal symbols."""

    def __init__(self, sentences: Sequence[str], level: Level) -> None:
        stripped = [sentence.strip() for sentence in sentences]
        normal = [unicodedata.normalize("NFC", sentence) for sentence in stripped]
        self._originals = dict(zip(reversed(normal), reversed(stripped), strict=True))
        self._split = SplitSentences(normal) if level == "word" else None
        self.strings: Sequence[Text] = self._split.words if self._split else normal

    def spell(self, string: Text) -> str:
        """A sentence that a system gave comes back with its own code points."""
        words = cast(tuple[str, ...], string)
        sentence = self._split.join(words) if self._split else cast(str, string)
        return self._originals.get(sentence, sentence)
