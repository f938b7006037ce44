"""The parts that both networks have."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from stringbp.automata.acceptor import require_count
from stringbp.errors import InputError
from stringbp.neural.vocabulary import FIRST_SYMBOL, OUTSIDE, UNKNOWN, NetworkVocabulary

EMBEDDING = 32


@dataclass(frozen=True)
class Shape:
    """A network's size, and its dropout. `NeuralFactor` describes them."""

    layers: int
    width: int
    dropout: float

    def __post_init__(self) -> None:
        require_count("layers", self.layers)
        require_count("width", self.width)
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must be at least 0 and below 1, not {self.dropout!r}")


class Noise(nn.Module):
    """Dropout from a generator of its own, so that networks can train on several threads."""

    def __init__(self, rate: float, unknown_rate: float) -> None:
        super().__init__()
        self.rate, self.unknown_rate, self.generator = rate, unknown_rate, torch.Generator()
        self.generator.manual_seed(int(torch.randint(1 << 62, ())))

    def forward(self, states: Tensor) -> Tensor:
        """Drops the same units at all positions of a string (Gal and Ghahramani 2016)."""
        if not self.training:
            return states
        draws = torch.rand(len(states), 1, states.shape[-1], generator=self.generator)
        return states * ((draws >= self.rate) / (1 - self.rate)).to(states)

    def forget(self, symbols: Tensor) -> Tensor:
        """Makes a few symbols unknown, so that the network learns what to do with new ones."""
        if not self.training:
            return symbols
        draws = torch.rand(symbols.shape, generator=self.generator).to(symbols.device)
        return symbols.masked_fill((draws < self.unknown_rate) & (symbols >= FIRST_SYMBOL), UNKNOWN)


class Encoder(nn.Module):
    """A stack of BiLSTMs over a string, told the columns that it comes from and goes to."""

    def __init__(self, vocabulary: NetworkVocabulary, shape: Shape, unknown_rate: float) -> None:
        super().__init__()
        self.noise = Noise(shape.dropout, unknown_rate)
        self.symbols = nn.Embedding(vocabulary.core.symbol_count, EMBEDDING)
        features = int(vocabulary.column_features.max()) + 1
        self.sources, self.targets = (nn.Embedding(features, EMBEDDING, 0) for _ in range(2))
        with torch.no_grad():
            self.sources.weight *= 0.3
            self.targets.weight *= 0.3
        sizes = [3 * EMBEDDING] + [2 * shape.width] * (shape.layers - 1)
        self.rightward, self.leftward = (
            nn.ModuleList(nn.LSTM(size, shape.width, batch_first=True) for size in sizes)
            for _ in range(2)
        )

    def task(self, features: Tensor) -> Tensor:
        """A vector for each query, from the features of its two columns."""
        return torch.cat(
            [self.sources(features[:, 0]).sum(1), self.targets(features[:, 1]).sum(1)], 1
        )

    def embed(self, symbols: Tensor, task: Tensor) -> Tensor:
        embedded = self.noise(self.symbols(self.noise.forget(symbols)))
        return torch.cat([embedded, task[:, None].expand(-1, symbols.shape[1], -1)], 2)

    def forward(self, symbols: Tensor, task: Tensor) -> Tensor:
        """Both directions' states at each position."""
        # Reversing each string in place keeps to the fused LSTM kernel, which packing does not.
        count, width = symbols.shape
        places = torch.arange(width, device=symbols.device)
        mirrored = ((symbols != OUTSIDE).sum(1, keepdim=True) - 1 - places) % width
        mirror = (mirrored + width * torch.arange(count, device=symbols.device)[:, None]).flatten()

        def reverse(states: Tensor) -> Tensor:
            return states.flatten(0, 1).index_select(0, mirror).view(count, width, -1)

        states = self.embed(symbols, task)
        for rightward, leftward in zip(self.rightward, self.leftward, strict=True):
            both = [rightward(states)[0], reverse(leftward(reverse(states))[0])]
            states = self.noise(torch.cat(both, 2))
        return states
