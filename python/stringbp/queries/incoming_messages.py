"""What each factor of a solved row says of any string for one of its holes."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from stringbp._core import StringList
from stringbp.automata import Text
from stringbp.automata.weights import Floats
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.solutions import Solution
from stringbp.factors.base import Job, Message
from stringbp.inference import Beliefs
from stringbp.inference.network import Edge
from stringbp.inference.pruned import score_all


class IncomingMessages:
    """The messages into one unobserved variable.

    Attributes:
        texts: Its candidates, then those of `more` that are none.
        log_scores: A row for each of `edges`, and a column for each text.
        votes: The same times the factors' weights, so that a column sums to a log belief.
    """

    def __init__(self, beliefs: Beliefs, column: int, more: Sequence[Text] = ()) -> None:
        belief, self._network = beliefs[column], beliefs.network
        self.edges = self._network.hidden[column].edges
        self._kind = self._network.hidden[column].kind
        self.texts = belief.candidates.texts(self._kind)
        self.log_scores: Floats = np.array([*belief.log_messages().values()])
        if new := [text for text in dict.fromkeys(more) if text not in self.texts]:
            scores = self._score([(edge, edge.incoming) for edge in self.edges], new)
            self.texts += new
            self.log_scores = np.hstack([self.log_scores, scores])
        self.votes: Floats = self.log_scores * [[edge.weight] for edge in self.edges]

    def log_beliefs(self) -> Floats:
        totals: Floats = self.votes.sum(axis=0)
        return np.asarray(totals - np.logaddexp.reduce(totals))

    def variables(self, edge: Edge) -> tuple[int, ...]:
        """The columns that the factor joins."""
        return cast(tuple[int, ...], self._network.factors[edge.number][1])

    def neighbour(self, edge: Edge) -> int | None:
        """The column at the factor's other end, unless it is unary."""
        columns = self.variables(edge)
        return None if len(columns) == 1 else columns[1 - edge.position]

    def main_source(self, edge: Edge, text: Text) -> Text | None:
        """The neighbour's string that adds most to the message for `text`, if it sent any."""
        sent = edge.incoming[1 - edge.position]
        if not isinstance(sent, StringList) or not sent:
            return None
        sources = sent.texts(self._kind)
        alone = [[StringList([source], kind=self._kind)] * 2 for source in sources]
        scores = self._score([(edge, incoming) for incoming in alone], [text])
        return sources[int((sent.log_weights + scores[:, 0]).argmax())]

    def _score(
        self, questions: Sequence[tuple[Edge, Sequence[Message]]], texts: Sequence[Text]
    ) -> Floats:
        jobs = [Job(e.factor, e.position, [*incoming], e.kinds) for e, incoming in questions]
        candidates = StringList(texts, kind=self._kind)
        for job in jobs:
            job.candidates = candidates
        return np.array([np.broadcast_to(scores, len(texts)) for scores in score_all(jobs, 1)])


def unfloored_probabilities(
    messages_in: IncomingMessages, solution: Solution, factor_weights: FactorWeights
) -> Floats:
    """Each edge's own probability of each text. The rows of other factors mean nothing."""
    floors = factor_weights.floors(solution.outcome[1])
    return np.asarray(np.exp(messages_in.log_scores.clip(max=1)) - floors[:, None]).clip(0, 1)
