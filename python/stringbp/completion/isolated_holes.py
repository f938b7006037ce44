"""The beliefs of holes whose neighbours are all observed.

Such a hole needs no schedule, and so no graph: its belief is the product of one message from each
of its factors. Each model is asked once for all the holes, and the rest is arithmetic on arrays.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata.weights import Floats
from stringbp.completion.blueprints import Blueprint
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.row_factors import EncodedRow, RowFactors
from stringbp.errors import InputError
from stringbp.factors.edges import EdgeQuery
from stringbp.factors.string_priors import StringPrior


class IsolatedHole(NamedTuple):
    """A hole with its own factors.

    Attributes:
        number: That of its row.
        cells: By column, the one string of each filled cell.
    """

    number: int
    column: int
    blueprint: Blueprint
    row: EncodedRow
    cells: dict[int, StringList]


class Products(NamedTuple):
    """What `multiply_messages` found.

    Attributes:
        holes: Those that got candidates.
        log_potentials: For each entry of `outcomes`, its log score without the floor.
    """

    holes: list[IsolatedHole]
    candidates: list[StringList]
    outcomes: Outcomes
    log_potentials: Floats


def multiply_messages(
    holes: Sequence[IsolatedHole], factors: RowFactors, k: int, threads: int
) -> Products | None:
    """The same beliefs as `infer` finds on the holes' graphs; or `None` if no hole has one."""
    proposed = _propose(holes, factors, k, threads)
    has_some = [*map(len, proposed)]
    kept, candidates = [*compress(holes, has_some)], [*compress(proposed, has_some)]
    if not kept:
        return None
    log_potentials = _score(kept, candidates, factors, threads)
    if np.isnan(log_potentials).any():
        raise InputError("a factor gave a score that is not a number")
    features = [hole.blueprint.features for hole in kept]
    outcomes = Outcomes.laid_out([*filter(None, has_some)], features, log_potentials)
    message, weights = outcomes.message_of_entry, factors.weights
    with np.errstate(divide="ignore"):
        log_scores = np.logaddexp(
            log_potentials, np.log(weights.floors(outcomes.features))[message]
        )
    outcomes = outcomes.multiplied(log_scores, weights.exponents(outcomes.features)[message])
    return Products(kept, candidates, outcomes, log_potentials)


def _propose(
    holes: Sequence[IsolatedHole], factors: RowFactors, k: int, threads: int
) -> list[StringList]:
    queries: dict[tuple[str, float], list[EdgeQuery]] = defaultdict(list)
    senders: list[list[tuple[str, float]]] = []
    for _, hole, blueprint, (_, encodings), cells in holes:
        senders.append(keys := [])
        for name, columns, beam, proposes_inputs in blueprint.factors:
            if len(columns) == 2 and (proposes_inputs or columns[1] == hole):
                cell = columns[columns[0] == hole]
                keys.append(key := (name, beam))
                queries[key].append(EdgeQuery(cell, hole, cells[cell], encodings[name]))
    outputs = {
        (name, beam): iter(factors.models[name].best_outputs(own, k, beam, threads))
        for (name, beam), own in queries.items()
    }
    groups = [[(next(outputs[key])[0], key[1]) for key in keys] for keys in senders]
    return _core.unite_outputs(groups, k, threads)


def _score(
    holes: Sequence[IsolatedHole],
    candidates: Sequence[StringList],
    factors: RowFactors,
    threads: int,
) -> Floats:
    """Each factor's log potential of each candidate, hole by hole."""
    queries: dict[str, list[EdgeQuery]] = defaultdict(list)
    outputs: dict[str, list[StringList]] = defaultdict(list)
    priors: list[tuple[Any, ...]] = []
    scores: dict[str, list[Floats]] = {"words": []}
    senders = []
    for (_, hole, blueprint, (_, encodings), cells), own in zip(holes, candidates, strict=True):
        for name, columns, _, _ in blueprint.factors:
            if len(columns) == 2:
                source, target = columns
                queries[name].append(
                    EdgeQuery(source, target, cells.get(source, own), encodings[name])
                )
                outputs[name].append(cells.get(target, own))
            elif name == "words":
                scores[name].append(factors.words[hole].log_potentials(own))
            else:
                kind, name = StringPrior.PRIORS.index(name), ""
                priors.append((factors.priors, kind, encodings["edit"], hole, own))
            senders.append(name)
    scores[""] = _core.score_string_priors(priors, threads)
    for name, asked in queries.items():
        scores[name] = [*factors.models[name].log_probabilities(asked, outputs[name], threads)]
    messages = {name: iter(own) for name, own in scores.items()}
    return np.concatenate([next(messages[name]) for name in senders], axis=None, dtype=float)
