"""Runs PyTorch without disturbing, or depending on, its process-wide settings."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import TypeVar

import torch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_thread_count_lock, _generator_lock = Lock(), Lock()


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], threads: int
) -> list[_Result]:
    """Gives each item one thread. These networks are too small to gain from several an operation,
    and this way the results do not depend on the number.
    """
    with _thread_count_lock:
        before = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            if min(threads, len(items)) <= 1:
                return list(map(work, items))
            with ThreadPoolExecutor(threads) as pool:
                return list(pool.map(work, items))
        finally:
            torch.set_num_threads(before)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds the generator that new layers draw their weights from, and then puts it back."""
    with _generator_lock, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
