"""How much each factor counts, and how far to trust the outcome: both fitted on held-out cells.

Several conditionals into one hole are a product of experts that know much the same things, so each
message is raised to a power. Each also has a floor, so that no one expert can veto a string.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from stringbp.automata.weights import Floats
from stringbp.coefficients import section
from stringbp.completion.outcomes import Indices, Outcomes
from stringbp.completion.planning import EDGE_FEATURES, logit
from stringbp.factors.string_priors import StringPrior
from stringbp.minimizing import minimize
from stringbp.tables.options import FACTORS

PRIORS = (*StringPrior.PRIORS, "words")
"""The unary factors. Each has a feature of its own."""
FACTOR_FEATURES = ("factors", *FACTORS[1:])
"""Of one of an edge's factors: the log of their number, and which neural one it is."""
_CROSSED = ("reliability", "rows", "rank", "from_root", "to_cell", "new_column", "new_tags")
"""The features of an edge that may mean something else for its decoder."""
FEATURES = (*EDGE_FEATURES, *PRIORS, *FACTOR_FEATURES, *(f"decoder_{name}" for name in _CROSSED))
_MEAN_FEATURES = ("reliability", "rows", "new_column", "new_tags", "unsupported")
_CONFIDENCE_FEATURES = ("bias", "belief", "support", "decoder_support", *_MEAN_FEATURES)

# The L2 penalties that hold a table's coefficients to the built-in ones. A unary factor may be
# worth far more in one table than in another, whereas held-out cells mislead about edges: they are
# in the well-filled columns.
_EDGE_PENALTY, PRIOR_PENALTY, _CONFIDENCE_PENALTY = 12.0, 0.6, 6.0
_PENALTY_WITH_DECODER, _CONFIDENCE_PENALTY_WITH_DECODER = 3.0, 50.0
"""They replace the last two. A decoder is tested on fewer cells, and before its training ends."""
_MAX_SHIFT = 4
_MAX_ITERATIONS, _TOLERANCE = 25, 1e-5
LABEL_NOISE = 0.01
"""The probability allowed that a held-out cell is simply wrong, so that it cannot skew the fit."""


def describe_factors(
    edges: Floats, models: Sequence[tuple[int, str]], priors: Sequence[str]
) -> Floats:
    """A row of `FEATURES` for each factor of a graph: first those on edges, then the priors.

    Args:
        edges: A row of `EDGE_FEATURES` for each edge.
        models: For each factor on an edge, the place of that edge and the name of its model.
    """
    features = np.zeros((len(models) + len(priors), len(FEATURES)))
    places = np.array([place for place, _ in models], dtype=int)
    features[: len(models), : len(EDGE_FEATURES)] = edges[places]
    features[: len(models), FEATURES.index("factors")] = np.log(np.bincount(places)[places])
    for row, name in enumerate([*(name for _, name in models), *priors]):
        if name in FEATURES:
            features[row, FEATURES.index(name)] = 1
    is_decoder = features[:, FEATURES.index("decoder")]
    features[:, -len(_CROSSED) :] = (
        features[:, [*map(FEATURES.index, _CROSSED)]] * is_decoder[:, None]
    )
    features[:, FEATURES.index("unsupported")] *= 1 - is_decoder
    return features


def _built_in(name: str) -> dict[str, float]:
    return dict(section("factor_weights")[name])


@dataclass(frozen=True)
class FactorWeights:
    """Coefficients, by the name of what they multiply. By default, the built-in ones.

    Attributes:
        exponent: For the log of a factor's exponent.
        floor: For the log of an edge's floor.
        confidence: For the log odds that a hole's best candidate is right.
    """

    exponent: Mapping[str, float] = field(default_factory=lambda: _built_in("exponent"))
    floor: Mapping[str, float] = field(default_factory=lambda: _built_in("floor"))
    confidence: Mapping[str, float] = field(default_factory=lambda: _built_in("confidence"))

    @classmethod
    def built_in(cls, with_decoder: bool) -> "FactorWeights":
        return cls(**section("factor_weights_with_decoder")) if with_decoder else cls()

    def exponents(self, features: Floats) -> Floats:
        return np.exp(features @ _vector(self.exponent, FEATURES))

    def floors(self, features: Floats) -> Floats:
        """Zero for a factor that is no edge."""
        is_edge: Floats = features[:, 0]
        return np.exp(features @ _vector(self.floor, FEATURES)) * is_edge

    def probabilities(self, outcomes: Outcomes, sources: Sequence[Collection[int]] = ()) -> Floats:
        """The probability that each candidate is right. A hole's may sum to less than 1.

        `sources` has the groups of holes that an added factor joins. A hole without trained edges
        takes on the doubt of those that it is made from.
        """
        beliefs = np.exp(outcomes.log_beliefs)
        best, evidence = self._confidence_features(outcomes)
        of_best = _sigmoid(evidence @ _vector(self.confidence, _CONFIDENCE_FEATURES))
        edge_entries = outcomes.features[outcomes.message_of_entry, 0]
        has_edge = _sums(outcomes.candidate_of_entry, edge_entries)[best] > 0
        of_best = np.where(has_edge, of_best, beliefs[best])  # Added factors have no features.
        if sources:
            of_best = _inherited(of_best, beliefs[best], has_edge, sources)
        return self._with_rivals(outcomes, best, of_best)

    def settled_probabilities(self, outcomes: Outcomes, confidence: float) -> Floats:
        """The same for holes whose best candidates are known to be right so often."""
        best = outcomes.ranking()[outcomes.hole_starts]
        return self._with_rivals(outcomes, best, np.full(len(best), confidence))

    def _with_rivals(self, outcomes: Outcomes, best: Indices, of_best: Floats) -> Floats:
        beliefs = np.exp(outcomes.log_beliefs)
        # The others shrink as the best does, or to fit in what it leaves.
        rest = (1 - beliefs[best]).clip(min=1e-12)
        scale = np.minimum(of_best / beliefs[best], (1 - of_best) / rest)
        probabilities: Floats = beliefs * scale[outcomes.hole_of_candidate]
        probabilities[best] = of_best
        return probabilities * math.exp(min(self.confidence.get("log_trust", 0.0), 0.0))

    def trusted(self, trust: float) -> "FactorWeights":
        """These weights, with all probabilities multiplied by `trust`."""
        return replace(self, confidence={**self.confidence, "log_trust": math.log(trust)})

    def fit(self, outcomes: Outcomes, right: NDArray[np.bool_], weights: Floats) -> "FactorWeights":
        """Refits to outcomes that it gave, knowing which candidates are `right`.

        `weights` says how much each hole counts.
        """
        features, hole = outcomes.features, outcomes.hole_of_candidate
        message, candidate = outcomes.message_of_entry, outcomes.candidate_of_entry
        unfloored = self._unfloored(outcomes)

        def unpack(coefficients: Floats) -> FactorWeights:
            exponent, floor = np.split(coefficients, [len(FEATURES)])
            return replace(self, exponent=_named(exponent, FEATURES), floor=_named(floor, FEATURES))

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            tried = unpack(coefficients)
            exponents, floors = tried.exponents(features)[message], tried.floors(features)[message]
            redone = outcomes.multiplied(np.log(unfloored + floors), exponents)
            beliefs = np.exp(redone.log_beliefs)
            found = _sums(hole, beliefs * right)
            by_candidate = (weights / (found + LABEL_NOISE))[hole] * beliefs * (found[hole] - right)
            by_entry = by_candidate[candidate] * exponents
            by_exponent = _sums(message, by_entry * redone.log_scores) @ features
            by_floor = _sums(message, by_entry * floors / (unfloored + floors)) @ features
            gradient = np.concatenate([by_exponent, by_floor])
            return -float(weights @ np.log(found + LABEL_NOISE)), gradient

        names = (*FEATURES, *FEATURES)
        lesser = _PENALTY_WITH_DECODER if _has_decoder(outcomes) else PRIOR_PENALTY
        prior = np.concatenate([_vector(self.exponent, FEATURES), _vector(self.floor, FEATURES)])
        fitted = unpack(
            minimize_near(
                loss,
                prior,
                np.where(np.isin(names, (*PRIORS, *FACTOR_FEATURES)), lesser, _EDGE_PENALTY),
            )
        )
        # Such a link matters for what its target passes on, which these outcomes hold fixed.
        undone = {"sole_link": -fitted.exponent["from_hole"]}
        fitted = replace(fitted, exponent={**fitted.exponent, **undone})
        return fitted._fit_confidence(fitted.reweigh(outcomes, self), right, weights)

    def reweigh(self, outcomes: Outcomes, former: "FactorWeights") -> Outcomes:
        """What these weights make of the candidates in outcomes that the `former` gave."""
        features, message = outcomes.features, outcomes.message_of_entry
        scores = former._unfloored(outcomes) + self.floors(features)[message]
        return outcomes.multiplied(np.log(scores), self.exponents(features)[message])

    def _unfloored(self, outcomes: Outcomes) -> Floats:
        floors = self.floors(outcomes.features)[outcomes.message_of_entry]
        return np.asarray(np.exp(outcomes.log_scores) - floors).clip(min=1e-300)

    def _fit_confidence(
        self, outcomes: Outcomes, right: NDArray[np.bool_], weights: Floats
    ) -> "FactorWeights":
        best, evidence = self._confidence_features(outcomes)
        penalty = _CONFIDENCE_PENALTY
        if _has_decoder(outcomes):
            # Held-out columns are harder than real new ones, since their tags go with them.
            weights = weights * (1 - evidence[:, _CONFIDENCE_FEATURES.index("new_column")]).round()
            penalty = _CONFIDENCE_PENALTY_WITH_DECODER

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            logits = evidence @ coefficients
            losses = np.logaddexp(0, logits) - right[best] * logits
            return float(weights @ losses), (weights * (_sigmoid(logits) - right[best])) @ evidence

        found = minimize_near(
            loss,
            _vector(self.confidence, _CONFIDENCE_FEATURES),
            np.full(len(_CONFIDENCE_FEATURES), penalty),
        )
        return replace(self, confidence=_named(found, _CONFIDENCE_FEATURES))

    def _confidence_features(self, outcomes: Outcomes) -> tuple[Indices, Floats]:
        """Each hole's best candidate and its features, most of which are means over its edges."""
        best = outcomes.ranking()[outcomes.hole_starts]
        is_best = np.zeros(len(outcomes.log_beliefs), dtype=bool)
        is_best[best] = True
        entries = np.flatnonzero(is_best[outcomes.candidate_of_entry])
        features = outcomes.features[outcomes.message_of_entry[entries]]
        hole = outcomes.hole_of_candidate[outcomes.candidate_of_entry[entries]]
        shares = self.exponents(features) * features[:, 0]
        shares /= _sums(hole, shares)[hole].clip(min=1e-300)  # A hole may have added factors only.
        scores = np.exp(outcomes.log_scores[entries] * features[:, 0])
        by_decoder = shares * features[:, FEATURES.index("decoder")]
        decoder_share = _sums(hole, by_decoder)
        decoder_support = _sums(hole, by_decoder * scores) / decoder_share.clip(min=1e-12)
        means = [_sums(hole, shares * features[:, FEATURES.index(name)]) for name in _MEAN_FEATURES]
        # An edge with no training examples proposes few candidates, so its normalized belief
        # overstates its confidence.
        sureness = logit(
            np.array([np.exp(outcomes.log_beliefs[best]), _sums(hole, shares * scores)]), 1e-3
        )
        sureness *= 1 - means[_MEAN_FEATURES.index("unsupported")]
        evidence = (
            np.ones(len(best)),
            *sureness,
            logit(decoder_support, 1e-3) * (decoder_share > 0),
            *means,
        )
        return best, np.array(evidence).T


def _inherited(
    of_best: Floats, beliefs: Floats, has_edge: NDArray[np.bool_], groups: Sequence[Collection[int]]
) -> Floats:
    """Scales the belief of each hole without an edge as calibration scaled those of its sources."""
    scales = np.where(has_edge, np.minimum(of_best / beliefs, 1), np.nan)
    found = {hole: scales[hole] for group in groups for hole in group if has_edge[hole]}
    while reached := {
        hole: math.prod(found.get(source, 1.0) for source in group)
        for group in groups
        if not found.keys().isdisjoint(group)
        for hole in group
        if hole not in found
    }:
        found |= reached
    scales[[*found]] = [*found.values()]
    return np.where(has_edge, of_best, beliefs * np.nan_to_num(scales, nan=1.0))


def _has_decoder(outcomes: Outcomes) -> bool:
    return bool(outcomes.features[:, FEATURES.index("decoder")].any())


def _vector(coefficients: Mapping[str, float], names: tuple[str, ...]) -> Floats:
    return np.array([coefficients.get(name, 0.0) for name in names])


def _named(coefficients: Floats, names: tuple[str, ...]) -> dict[str, float]:
    return dict(zip(names, coefficients.tolist(), strict=True))


def minimize_near(
    loss: Callable[[Floats], tuple[float, Floats]], prior: Floats, penalties: Floats
) -> Floats:
    """The coefficients, within `_MAX_SHIFT` of the prior, with the least penalized loss."""
    losses = [np.inf]

    def penalized(shifts: Floats, gradient: Floats) -> float:
        bounded = shifts.clip(-_MAX_SHIFT, _MAX_SHIFT)
        value, slopes = loss(prior + bounded)
        gradient[:] = slopes * (bounded == shifts) + 2 * penalties * shifts
        return value + float(penalties @ shifts**2)

    def is_done(value: float) -> bool:
        losses.append(value)
        return len(losses) > _MAX_ITERATIONS or losses[-2] - value <= _TOLERANCE * max(value, 1)

    found: Floats = minimize(penalized, len(prior), is_done).clip(-_MAX_SHIFT, _MAX_SHIFT)
    return prior + found


def _sums(groups: Indices, values: Floats) -> Floats:
    return np.bincount(groups, values).astype(float, copy=False)


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))
