"""A sequence-to-sequence network with hard monotonic attention (Aharoni and Goldberg 2017).

The decoder's state depends on the output alone, so the attention's path can be summed over (Wu and
Cotterell 2019) and needs no aligner. cpp/neural/attention.h describes the actions.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.neural.autograd import forward_backward
from stringbp.neural.batches import split_by_size
from stringbp.neural.ensemble import Ensemble
from stringbp.neural.layers import EMBEDDING, Encoder, Shape
from stringbp.neural.threads import default_settings
from stringbp.neural.vocabulary import END, FIRST_SYMBOL, UNKNOWN, NetworkVocabulary, Query

_MAX_LENGTH = 250
"""Of an input or output. The cost of a pair grows with the product of the two lengths."""

_STEP, _COPY = 0, 1
_BARRED = -1e4
_MAX_LEAD = 16
_CELLS_IN_BATCH = 30_000

DecoderState = tuple[Tensor, Tensor]


class ActionScorer(nn.Module):
    def __init__(self, vocabulary: NetworkVocabulary, shape: Shape) -> None:
        super().__init__()
        self.encoder = Encoder(vocabulary, shape, unknown_rate=0.1)
        self.decoder = nn.LSTM(3 * EMBEDDING, shape.width, batch_first=True)
        self.from_input = nn.Linear(2 * shape.width, shape.width)
        self.from_output = nn.Linear(shape.width, shape.width)
        # How far the output is ahead of the input tells how much of an affix has been written.
        self.leads = nn.Parameter(torch.zeros(2 * _MAX_LEAD + 1, shape.width))
        self.actions = nn.Linear(shape.width, vocabulary.core.symbol_count)
        with torch.no_grad():
            self.actions.bias[_STEP], self.actions.bias[_COPY] = 2, 4

    def read(self, symbols: Tensor, column_features: Tensor) -> tuple[Tensor, Tensor]:
        """Each input's vector for each position after its first mark, and its task's."""
        task = self.encoder.task(column_features)
        return self.from_input(self.encoder(symbols, task)[:, 1:]), task

    def forward(
        self,
        inputs: Tensor,
        task: Tensor,
        previous: Tensor,
        state: DecoderState | None = None,
        written: int = 0,
    ) -> tuple[Tensor, DecoderState]:
        """Scores [string, symbols written, symbols read, action], going on from `written`."""
        outputs, after = self.decoder(self.encoder.embed(previous, task), state)
        outputs = self.from_output(self.encoder.noise(outputs))
        rows, columns = (torch.arange(x.shape[1], device=x.device) for x in (outputs, inputs))
        leads = (written + rows[:, None] - columns).clamp(-_MAX_LEAD, _MAX_LEAD) + _MAX_LEAD
        joint = (inputs[:, None] + outputs[:, :, None]).add_(self.leads[leads]).relu_()
        return self.actions(joint), after


class Seq2Seq(Ensemble):
    NAME = "seq2seq"
    DEFAULT_SHAPE = Shape(layers=1, width=96, dropout=0.3)
    DROPOUT_ON_LARGE_DATA = 0.3
    USES_REWRITES = False
    MAX_LENGTH = _MAX_LENGTH
    NETWORK = ActionScorer

    def _read(self, queries: Sequence[Query]) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        """Each member's reading of the inputs, and what bars actions at each of their positions."""
        symbols = self.vocabulary.symbols([query.text for query in queries]).to(self.device)
        features = self.column_features(queries)
        bars = self._bars[[query.target for query in queries]].to(self.device)
        bars = bars[:, None].repeat(1, symbols.shape[1] - 1, 1)
        bars[:, :, _COPY].masked_fill_(symbols[:, 1:] < UNKNOWN, _BARRED)
        return [member.read(symbols, features) for member in self.members], bars

    @cached_property
    def _bars(self) -> Tensor:
        """For each target column, what to add to each action's score."""
        data = self.vocabulary.data
        bars = torch.zeros(len(data.tags), self.vocabulary.core.symbol_count)
        # Columns that cannot copy hold strings of different kinds.
        for column in () if data.copies else range(len(bars)):
            own = self.vocabulary.symbols([row.forms[column] for row in data.rows])
            bars[column, _COPY:] = _BARRED
            bars[column, own[own >= FIRST_SYMBOL]] = 0
        bars[:, END:FIRST_SYMBOL] = _BARRED
        return bars

    def _sum_alignments(
        self,
        readings: Sequence[tuple[Tensor, Tensor]],
        bars: Tensor,
        inputs: Sequence[Text],
        outputs: Sequence[Text],
    ) -> Tensor:
        written = self.vocabulary.symbols(outputs).to(self.device)
        scores = [
            member(*reading, written[:, :-1])[0]
            for member, reading in zip(self.members, readings, strict=True)
        ]
        log_probs = (_mean(scores) + bars[:, None]).log_softmax(3)
        wanted = torch.stack([torch.full_like(written, a) for a in (_STEP, _COPY)] + [written], 2)
        grid = log_probs.gather(3, wanted[:, 1:, None].expand(-1, -1, bars.shape[1], -1))
        return forward_backward(
            grid,
            torch.full((len(grid),), grid[0].numel()),
            lambda values: _core.sum_alignments(values, inputs, outputs, grid.requires_grad),
        )

    def log_likelihoods(self, queries: Sequence[Query], outputs: Sequence[Text]) -> Tensor:
        return self._sum_alignments(*self._read(queries), [q.text for q in queries], outputs)

    def _score(self, queries: Sequence[Query], candidates: Sequence[Sequence[Text]]) -> Floats:
        readings, bars = self._read(queries)
        outputs = [output for each in candidates for output in each]
        owners = np.repeat(np.arange(len(queries)), [*map(len, candidates)])
        log_probs, budget = np.full(len(outputs), -np.inf), _CELLS_IN_BATCH // bars.shape[1]
        for places in split_by_size([*map(len, outputs)], _MAX_LENGTH, budget):
            of = torch.from_numpy(owners[places])
            log_probs[places] = self._sum_alignments(
                [(inputs[of], task[of]) for inputs, task in readings],
                bars[of],
                [queries[owner].text for owner in of.tolist()],
                [outputs[place] for place in places],
            ).numpy()
        return log_probs

    def _likely(
        self, queries: Sequence[Query], count: int, beam: float, seed: int | None = None
    ) -> list[StringList]:
        readings, bars = self._read(queries)
        texts = [query.text for query in queries]
        search = _core.PrefixSearch(self.vocabulary.core, texts, count, beam, _MAX_LENGTH, seed)
        states: Sequence[DecoderState | None] = [None] * len(readings)
        written = 0
        while len(prefixes := torch.from_numpy(search.prefixes())):
            of, parents, last = prefixes.T
            steps = [
                member(inputs[of], task[of], last[:, None], _rows(state, parents), written)
                for member, (inputs, task), state in zip(
                    self.members, readings, states, strict=True
                )
            ]
            states, written = [state for _, state in steps], written + 1
            scores = _mean([scores[:, 0] for scores, _ in steps]) + bars[of]
            search.advance(scores.softmax(2).numpy())
        return search.finished()

    @default_settings()
    @torch.no_grad()
    def sample(self, query: Query, count: int, seed: int | None) -> list[StringList]:
        """Independent draws of one output each."""
        core_seed = int(np.random.default_rng(seed).integers(2**63))
        return self._likely([query] * count, 1, 0.0, core_seed) if count else []


def _rows(state: DecoderState | None, rows: Tensor) -> DecoderState | None:
    return state and (state[0][:, rows], state[1][:, rows])


def _mean(scores: Sequence[Tensor]) -> Tensor:
    return scores[0] if len(scores) == 1 else torch.stack(list(scores)).mean(0)
