"""The BiLSTM-weighted transducer of Rastogi, Cotterell and Eisner (2016)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stringbp._core import Machine, StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.lattices import EditLattices
from stringbp.neural.layers import Encoder, Shape
from stringbp.neural.threads import default_settings
from stringbp.neural.vocabulary import NetworkVocabulary, Query

_MAX_BIGRAMS = 1 << 16


class ArcScorer(nn.Module):
    """An arc's score is its rewrite's vector dotted with the states at its position, plus a weight
    for the bigram that it starts to write. All copies are one rewrite.
    """

    rewrite_parts: Tensor

    def __init__(self, vocabulary: NetworkVocabulary, shape: Shape) -> None:
        super().__init__()
        self.encoder = Encoder(vocabulary, shape, unknown_rate=0.03)
        self.context = nn.Linear(2 * shape.width, shape.width)
        self.symbol_count = symbols = vocabulary.core.symbol_count
        # A rewrite's vector sums its own and those of what it does, which rare rewrites rely on.
        keeps, first, last = torch.from_numpy(vocabulary.core.rewrite_features()).T
        own = 2 + 2 * symbols + torch.arange(len(keeps))
        parts = torch.stack([keeps, 2 + first, 2 + symbols + last, own], 1)
        self.register_buffer("rewrite_parts", parts, persistent=False)
        self.parts = nn.Parameter(torch.zeros(int(own[-1]) + 1, shape.width))
        self.bigrams = nn.Parameter(torch.zeros(min(symbols**2, _MAX_BIGRAMS)))

    def forward(self, lattices: EditLattices, column_features: Tensor) -> Tensor:
        states = self.encoder(lattices.symbols, self.encoder.task(column_features))
        places = lattices.option_input * states.shape[1] + lattices.option_position
        contexts = self.context(states).flatten(0, 1).index_select(0, places)
        used, rewrites = torch.unique(lattices.option_rewrite, return_inverse=True)
        vectors = nn.functional.embedding(self.rewrite_parts[used], self.parts).sum(1)
        options: Tensor = (contexts * vectors.index_select(0, rewrites)).sum(1)
        first = lattices.option_first.index_select(0, lattices.arc_option)
        bigrams = (lattices.arc_previous * self.symbol_count + first) % len(self.bigrams)
        return options.index_select(0, lattices.arc_option) + self.bigrams.index_select(0, bigrams)


class BiLSTM(Ensemble):
    NAME = "bilstm"
    DEFAULT_SHAPE = Shape(layers=2, width=64, dropout=0.4)
    DROPOUT_ON_LARGE_DATA = 0.2
    USES_REWRITES = True
    NETWORK = ArcScorer

    def _scored(self, queries: Sequence[Query]) -> tuple[EditLattices, Tensor]:
        lattices = EditLattices(self.vocabulary, queries, self.fold, self.device)
        features = self.column_features(queries)
        return lattices, torch.stack([each(lattices, features) for each in self.members]).mean(0)

    def log_likelihoods(self, queries: Sequence[Query], outputs: Sequence[Text]) -> Tensor:
        lattices, scores = self._scored(queries)
        return lattices.log_prob(scores, outputs)

    def _score(self, queries: Sequence[Query], candidates: Sequence[Sequence[Text]]) -> Floats:
        lattices, scores = self._scored(queries)
        return lattices.core.score(scores.numpy(), candidates)

    def _likely(self, queries: Sequence[Query], count: int, beam: float) -> list[StringList]:
        lattices, scores = self._scored(queries)
        return lattices.core.likely(scores.numpy(), count, beam)

    @default_settings()
    @torch.no_grad()
    def send(self, queries: Sequence[Query], log_weights: Floats) -> Machine:
        """The weighted sum of the queries' lattices, as an acceptor of their outputs."""
        lattices, scores = self._scored(queries)
        return lattices.core.send(scores.numpy(), log_weights.tolist())
