"""The order of updates, and the loop that runs it over many graphs at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from stringbp.errors import InputError
from stringbp.graph import Name
from stringbp.inference.network import Network, Variable
from stringbp.inference.options import Options

Steps: TypeAlias = list[list[Variable]]
Update: TypeAlias = Callable[[list[Variable], Options], None]
"""Recomputes the variables' stale messages, then their beliefs, replies and residuals."""


def propagate(networks: Sequence[Network], update: Update, options: Options) -> None:
    """Sweeps until each network converges. Step n of all the networks is one call of `update`."""
    custom = options.schedule
    active = [
        (network, default_steps(network) if custom is None else _custom_steps(network, custom))
        for network in networks
    ]
    for _ in range(options.max_sweeps):
        joint: dict[int, list[Variable]] = defaultdict(list)
        for _network, steps in active:
            for number, step in enumerate(steps):
                joint[number] += step
        for step in joint.values():
            _run_step(step, update, options)
        for network, steps in active:
            _end_sweep(network)
            if custom is None:
                steps.reverse()
        active = [entry for entry in active if entry[0].residual > options.tolerance]
        if not active:
            return


def _run_step(step: list[Variable], update: Update, options: Options) -> None:
    due = [variable for variable in step if variable.is_due()]
    if due:
        update(due, options)
    for variable in due:
        # A damped message goes on moving after the messages that it is made of have stopped.
        variable.unsettled = bool(options.damping and variable.links and variable.residual)
        if variable.fresh:
            variable.fresh = False
            variable.residual = variable.residual if variable.belief else 1.0


def _end_sweep(network: Network) -> None:
    linked = [variable for variable in network.hidden.values() if variable.links]
    is_moving = any(variable.is_due() for variable in linked)
    network.sweeps += 1
    network.residual = max(variable.residual for variable in linked) if is_moving else 0.0
    for variable in linked:
        variable.residual = 0.0


def components(network: Network) -> Iterator[list[Variable]]:
    """The connected sets of hidden variables, each breadth first from its best informed one."""
    seen: set[Name] = set()
    for root in sorted(network.hidden.values(), key=lambda v: len(v.links) - len(v.edges)):
        if root.name in seen:
            continue
        seen.add(root.name)
        component = [root]
        for variable in component:
            for name in _neighbours(variable):
                if name not in seen:
                    seen.add(name)
                    component.append(network.hidden[name])
        yield component


def is_tree(component: list[Variable]) -> bool:
    junctions = [junction for variable in component for junction in variable.junctions()]
    return len(junctions) == len(component) + len(set(junctions)) - 1


def default_steps(network: Network) -> Steps:
    """Leaves first on a tree; outwards from the evidence on loops.

    A variable goes in the first step after those of its earlier neighbours, so the outcome is
    that of updating one variable at a time.
    """
    steps: dict[int, list[Variable]] = defaultdict(list)
    step_of: dict[Name, int] = {}
    for component in components(network):
        for variable in reversed(component) if is_tree(component) else component:
            step = 1 + max([step_of.get(name, -1) for name in _neighbours(variable)], default=-1)
            step_of[variable.name] = step
            steps[step].append(variable)
    return list(steps.values())


def _neighbours(variable: Variable) -> list[Name]:
    """Includes the variable itself, unless it stands alone."""
    return [name for junction in variable.junctions() for name in junction.names.values()]


def _custom_steps(network: Network, schedule: Sequence[Name | list[Name]]) -> Steps:
    steps = [step if isinstance(step, list) else [step] for step in schedule]
    named = dict.fromkeys(name for step in steps for name in step)
    if unknown := [n for n in named if n not in network.hidden and n not in network.observed]:
        raise InputError(f"the schedule names {unknown[0]!r}, which is not a variable")
    if missing := [name for name in network.hidden if name not in named]:
        raise InputError(f"the schedule leaves out the hidden variable {missing[0]!r}")
    hidden = network.hidden
    return [[hidden[name] for name in dict.fromkeys(step) if name in hidden] for step in steps]
