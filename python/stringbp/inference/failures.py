"""Says why a variable has no belief."""

import math

from stringbp.errors import (
    BudgetError,
    DivergenceError,
    ImpossibleError,
    StringBPError,
    UnsupportedError,
)
from stringbp.inference.network import Network, Variable
from stringbp.inference.options import Options
from stringbp.inference.schedule import components


def diagnose(network: Network) -> None:
    """Fills in `network.failures`. A `BudgetError` there means that pruning may be to blame."""
    if all(variable.belief is not None for variable in network.hidden.values()):
        return
    options = network.options
    for component in components(network):
        unpruned = _is_unpruned(component, options)
        failed = [variable for variable in component if variable.belief is None]
        for variable in failed:
            network.failures[variable.name] = _cause(variable, unpruned, network)
        # Such a variable has sent less than it knows, so its neighbours' beliefs are wrong too.
        culprit = next((v for v in failed if len(v.edges) > 1 or v.log_total == math.inf), None)
        if options.strict and culprit:
            cause = network.failures[culprit.name]
            for variable in component:
                error = type(cause)(f"{variable.name!r} has no belief, because {cause}")
                network.failures.setdefault(variable.name, error)


def _is_unpruned(component: list[Variable], options: Options) -> bool:
    if not options.prunes:
        return options.approximation is None
    return not options.beam and all(v.exhaustive or not v.candidates for v in component)


def _cause(variable: Variable, unpruned: bool, network: Network) -> StringBPError:
    name, options = variable.name, network.options
    if variable.log_total == math.inf:
        return DivergenceError(f"the belief of {name!r} has infinite mass")
    if options.prunes and not variable.candidates and not variable.exhaustive:
        return UnsupportedError(
            f"no factor proposes strings for {name!r}; give it evidence or a prior of finite mass"
        )
    if unpruned:
        beside = (other for edge in variable.edges for other in network.factors[edge.number][1])
        seen = ", ".join(
            dict.fromkeys(repr(other) for other in beside if other in network.observed)
        )
        return ImpossibleError(
            f"the evidence is impossible: every string for {name!r} has weight 0"
            + (f", given {seen}" if seen else "")
        )
    return BudgetError(
        f"every candidate for {name!r} has weight 0 at k={options.k}: "
        "either the evidence is impossible, or max_k is too low"
    )
