"""Runs PyTorch without disturbing, or depending on, its process-wide settings."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

import torch

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_thread_count_lock, _generator_lock = Lock(), Lock()


class _SinglePrecision:
    """Holds the default type at float32 while any thread is within. PyTorch has one for all."""

    def __init__(self) -> None:
        self._lock, self._users, self._before = Lock(), 0, torch.float32

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._before = torch.get_default_dtype()
                torch.set_default_dtype(torch.float32)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                torch.set_default_dtype(self._before)


_single_precision = _SinglePrecision()


@contextmanager
def default_settings() -> Iterator[None]:
    """Suspends the caller's autocast, inference mode, default type and default device.

    It turns gradients on, so `no_grad` belongs within it. It can decorate a function.
    """
    with ExitStack() as stack:
        stack.enter_context(_single_precision)
        stack.enter_context(torch.inference_mode(False))
        for device in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":  # Any such context slows every operation.
            stack.enter_context(torch.device("cpu"))
        yield


def in_parallel(
    work: Callable[[_Item], _Result], items: Sequence[_Item], threads: int
) -> list[_Result]:
    """Gives each item one thread. These networks are too small to gain from several an operation,
    and this way the results do not depend on the number.
    """
    with _thread_count_lock, default_settings():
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
    with _generator_lock, default_settings(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield
