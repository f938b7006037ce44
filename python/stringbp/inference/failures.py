"""Says why a variable has no belief."""

import math

from stringbp.errors import (
    BudgetError,
    DivergenceError,
    ImpossibleError,
    StringBPError,
    UnsupportedError,
)
from stringbp.inference import pruned
from stringbp.inference.network import Network, Variable
from stringbp.inference.options import Options
from stringbp.inference.schedule import components


def diagnose(network: Network, options: Options) -> None:
    """Fills in `network.failures`."""
    if all(variable.belief is not None for variable in network.hidden.values()):
        return
    for component in components(network):
        unpruned = options.k is None or all(variable.exhaustive for variable in component)
        for variable in component:
            if variable.belief is None:
                network.failures[variable.name] = _cause(variable, unpruned, options)


def _cause(variable: Variable, unpruned: bool, options: Options) -> StringBPError:
    name = variable.name
    if variable.log_total == math.inf:
        return DivergenceError(f"the belief of {name!r} has infinite mass")
    if unpruned and not options.beam:
        return ImpossibleError(
            f"the evidence is impossible: every string for {name!r} has weight 0"
        )
    if not variable.candidates and not variable.exhaustive:
        return UnsupportedError(
            f"no factor proposes strings for {name!r}; give it evidence or a prior of finite mass"
        )
    return BudgetError(
        f"every candidate for {name!r} has weight 0 at k={options.k}: "
        "either the evidence is impossible, or max_k is too low"
    )


def clamped_log_weight(network: Network, threads: int) -> float:
    """The log of the product of the factors whose variables are all observed."""
    total = 0.0
    for edge, scores in zip(
        network.clamped, pruned.score_all(network.clamped, threads), strict=True
    ):
        log_weight = scores if isinstance(scores, float) else float(scores[0])
        if log_weight == -math.inf:
            names = " and ".join(map(repr, network.factors[edge.number][1]))
            raise ImpossibleError(f"the evidence on {names} is impossible: a factor gives it 0")
        total += edge.weight * log_weight
    return total
