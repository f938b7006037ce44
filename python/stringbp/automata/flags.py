"""Flag diacritics such as `@U.CASE.ACC@`, which are compiled away when a grammar is read."""

import re
from collections import defaultdict
from collections.abc import Iterable

from stringbp import _core
from stringbp._core import Machine
from stringbp.errors import InputError

FLAG = re.compile(r"@([PNRDCUE])\.([^.@]+)(?:\.([^@]+))?@")
_UNSET, _BLOCKED = 0, -1


def without_flags(machine: Machine, names: Iterable[str], is_hfst: bool) -> Machine:
    """Keeps the paths that the flags on the input tape allow, and erases flags from both tapes."""
    by_feature: dict[str, dict[int, tuple[str, str | None]]] = defaultdict(dict)
    for flag in filter(None, map(FLAG.fullmatch, sorted(names))):
        if flag[1] == "E":
            raise InputError(f"{flag[0]} compares two features, which is not supported")
        by_feature[flag[2]][int(_core.labels([flag[0]], "token")[0])] = flag[1], flag[3]
    if by_feature:
        erased = {label: () for flags in by_feature.values() for label in flags}
        machine = _core.spell(machine, {}, erased)
    for flags in by_feature.values():
        values = list(dict.fromkeys(value for _, value in flags.values() if value))
        # The feature is unset, or set to value number n, or to "anything but" it, which is -n.
        settings = [_UNSET, *range(1, len(values) + 1), *range(-len(values), 0)]
        effects = {}
        for label, (operator, value) in flags.items():
            number = values.index(value) + 1 if value else _UNSET
            results = (_effect(operator, number, setting, is_hfst) for setting in settings)
            effects[label] = [_BLOCKED if r is None else r % len(settings) for r in results]
        machine = _core.obey_flags(machine, effects)
    return machine


def _effect(operator: str, value: int, setting: int, is_hfst: bool) -> int | None:
    """The feature's setting after the flag, or `None` if the flag blocks the path."""
    if operator in "PNC":
        return {"P": value, "N": -value, "C": _UNSET}[operator]
    is_compatible = setting == value or (setting < 0 and setting != -value)
    if operator == "U":
        return value if setting == _UNSET or is_compatible else None
    if value == _UNSET:
        matches = setting != _UNSET
    else:  # After @N.F.a@, foma lets @D.F.b@ block the path, and HFST does not.
        matches = is_compatible if operator == "D" and not is_hfst else setting == value
    return setting if matches == (operator == "R") else None
