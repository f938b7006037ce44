"""How many threads to use."""

import os
from numbers import Integral

from stringbp.errors import InputError


def thread_count(asked: int | None = None) -> int:
    """Checks the number asked for. `None` means every core that this process may use."""
    if asked is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not isinstance(asked, Integral) or asked < 1:
        raise InputError(f"the number of threads must be a positive integer, not {asked!r}")
    return asked
