"""The results of inference."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Acceptor, Text
from stringbp.automata.weights import Floats, from_log
from stringbp.errors import StringBPError
from stringbp.graph import Name
from stringbp.inference.network import Network, Variable
from stringbp.inference.options import Options


class Belief:
    """A distribution over one variable's strings, summed over alignments."""

    def __init__(self, variable: Variable) -> None:
        self._variable = variable

    @cached_property
    def acceptor(self) -> Acceptor:
        """The distribution, with total weight 1."""
        strings = self.candidates
        return Acceptor(strings, self._variable.kind or strings.kind or "char")

    def best(self, n: int = 1) -> list[tuple[Text, float]]:
        """The n likeliest strings with their probabilities."""
        return self.acceptor.best(n)

    def prob(self, string: Text) -> float:
        return float(from_log(self.log_prob(string)))

    def log_prob(self, string: Text) -> float:
        return float(self.acceptor.score(StringList([string], kind=self.acceptor.kind))[0])

    @property
    def candidates(self) -> StringList:
        """All the candidates of a pruned belief: see `.texts()` and `.log_weights`."""
        assert isinstance(self._variable.belief, StringList)
        return self._variable.belief

    def log_messages(self) -> dict[int, Floats]:
        """Each factor's log score of each candidate, before its weight, by the factor's number."""
        count = len(self.candidates)
        return {
            edge.number: edge.scores
            if isinstance(edge.scores, np.ndarray)
            else np.full(count, edge.scores or 0.0)
            for edge in self._variable.edges
        }


class Beliefs(Mapping[Name, Belief]):
    """The belief of each variable, by name.

    Looking up a variable that has no belief raises the error in `failures`. Such a variable is not
    `in` the mapping, and `get` returns the default for it.
    """

    def __init__(self, network: Network, options: Options) -> None:
        self._network = network
        self._options = options

    def __getitem__(self, name: Name) -> Belief:
        network = self._network
        if name in network.failures:
            raise network.failures[name].with_traceback(None)
        if name in network.hidden:
            return Belief(network.hidden[name])
        variable = Variable(name, network.kinds.get(name))
        variable.belief = network.observed[name]
        return Belief(variable)

    def __contains__(self, name: object) -> bool:
        network = self._network
        return (name in network.hidden or name in network.observed) and name not in network.failures

    def get(self, name: Name, default: None = None) -> Belief | None:  # type: ignore[override]
        return default if name not in self else self[name]  # noqa: SIM401

    def __iter__(self) -> Iterator[Name]:
        return (name for name in (*self._network.hidden, *self._network.observed) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def failures(self) -> Mapping[Name, StringBPError]:
        """Why each variable without a belief has none."""
        return self._network.failures

    @property
    def sweeps(self) -> int:
        return self._network.sweeps

    @property
    def residual(self) -> float:
        """The largest change of a probability in the last sweep; 0 if no message is out of date."""
        return self._network.residual

    @property
    def converged(self) -> bool:
        return self.residual <= self._options.tolerance
