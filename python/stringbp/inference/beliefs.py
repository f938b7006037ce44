"""The results of inference."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Acceptor, Ranking, Text
from stringbp.automata.weights import Floats
from stringbp.errors import InputError, StringBPError, UnsupportedError
from stringbp.factors.base import as_acceptor
from stringbp.graph import Name
from stringbp.inference import totals
from stringbp.inference.network import Network, Variable
from stringbp.inference.runs import widened


class UnknownVariableError(InputError, KeyError):
    """No factor or evidence has the name that was looked up."""


class Belief:
    """A distribution over one variable's strings, summed over alignments.

    A pruned belief is normalized over its candidates, and is 0 outside them.
    """

    def __init__(self, variable: Variable, beliefs: "Beliefs") -> None:
        self._variable = variable
        self._beliefs = beliefs

    @cached_property
    def acceptor(self) -> Acceptor:
        """The distribution, with total weight 1, to write to a file or use as a factor."""
        acceptor = as_acceptor(self._variable.belief, self._variable.kind)
        assert acceptor is not None
        return acceptor

    def best(self, n: int = 1) -> Ranking:
        """The n likeliest strings with their probabilities."""
        ranking = self.acceptor.best(n)
        ranking.proven_best &= self._variable.proven_best
        return ranking

    def prob(self, string: Text) -> float:
        """The string's probability."""
        return self.acceptor.weight(string)

    def log_prob(self, string: Text) -> float:
        """The natural logarithm of `prob`."""
        return self.acceptor.log_weight(string)

    def sample(self, n: int = 1, seed: int | None = None) -> list[Text]:
        """Independent draws."""
        return self.acceptor.sample(n, seed)

    @property
    def kept_mass(self) -> float | None:
        """The share of the belief that pruning has kept. If it is low, the answer may be lost.

        It is measured by running inference again with a wider search, so it is an upper bound where
        a belief is too flat for any list. With an `approximation` it is the least share that was
        kept of any message whose total is known, and `None` if there is none.
        """
        variable, options = self._variable, self._beliefs.network.options
        if not variable.edges or not (options.prunes or options.approximation):
            return 1.0
        if not options.prunes:
            return totals.kept_share(variable, variable.edges, options)
        wider = self._beliefs.wider_run.hidden[variable.name].belief
        if not isinstance(wider, StringList):
            return None
        # The wider run's candidates begin with these. Those of weight 0 here are as good as lost.
        log_probs = wider.log_weights[: len(self.candidates)]
        share = min(float(np.exp(log_probs[self.candidates.log_weights > -np.inf]).sum()), 1.0)
        informative = [edge for edge in variable.edges if isinstance(edge.scores, np.ndarray)]
        if len(informative) == 1 and informative[0].weight == 1:
            exact = totals.kept_share(variable, informative, options)
            return share if exact is None else min(share, exact)
        return share

    @property
    def candidates(self) -> StringList:
        """All the candidates of a pruned belief: see `.texts()` and `.log_weights`."""
        if not isinstance(self._variable.belief, StringList):
            raise UnsupportedError("only pruned inference has candidates; give infer a finite k")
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

    def __repr__(self) -> str:
        return f"<Belief of {self._variable.name!r}>"


class Beliefs(Mapping[Name, Belief]):
    """The belief of each variable, by name.

    Looking up a variable that has no belief raises the error in `failures`. Such a variable is not
    `in` the mapping, and `get` returns the default for it.
    """

    def __init__(self, network: Network) -> None:
        self.network = network

    def __getitem__(self, name: Name) -> Belief:
        network = self.network
        if name in network.failures:
            raise network.failures[name].with_traceback(None)
        if name in network.hidden:
            return Belief(network.hidden[name], self)
        if name not in network.observed:
            raise UnknownVariableError(f"the graph has no variable {name!r}")
        variable = Variable(name, network.kinds.get(name))
        variable.belief = network.observed[name]
        return Belief(variable, self)

    def __contains__(self, name: object) -> bool:
        network = self.network
        return (name in network.hidden or name in network.observed) and name not in network.failures

    def get(self, name: Name, default: None = None) -> Belief | None:  # type: ignore[override]
        return default if name not in self else self[name]  # noqa: SIM401

    def __iter__(self) -> Iterator[Name]:
        return (name for name in (*self.network.hidden, *self.network.observed) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def failures(self) -> Mapping[Name, StringBPError]:
        """Why each variable without a belief has none."""
        return self.network.failures

    @property
    def sweeps(self) -> int:
        """How many passes over the variables were made."""
        return self.network.sweeps

    @property
    def residual(self) -> float:
        """The largest change of a probability in the last sweep; 0 if no message is out of date."""
        return self.network.residual

    @property
    def converged(self) -> bool:
        """Whether the messages have settled. For what pruning has lost, see `kept_mass`."""
        return self.residual <= self.network.options.tolerance

    @cached_property
    def wider_run(self) -> Network:
        """What `kept_mass` compares this run with."""
        return widened(self.network)

    @cached_property
    def kept_mass(self) -> float | None:
        """The least `Belief.kept_mass` of a hidden variable."""
        shares = [self[name].kept_mass for name in self.network.hidden if name in self]
        return min((share for share in shares or [1.0] if share is not None), default=None)

    @cached_property
    def log_z(self) -> float:
        """The log of the total weight of all assignments that agree with the evidence.

        On a tree it is exact but for pruning. With loops it is the Bethe estimate.
        """
        return totals.log_z(self.network)

    def arc_posteriors(self, factor: int) -> Floats:
        """The expected count of each arc of the machine for which `add_factor` gave this number.

        It is the gradient of `log_z` with respect to the arcs' log weights. It composes the machine
        with its messages explicitly.
        """
        return totals.arc_posteriors(self.network, factor)

    def __repr__(self) -> str:
        return (
            f"<Beliefs: {len(self)} variables, {self.sweeps} sweeps, residual {self.residual:.1g}>"
        )
