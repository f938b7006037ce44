"""Handing independent pieces of work to the workers of a Dask cluster."""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from threading import Lock
from typing import Any, TypeAlias, TypeVar

from stringbp.errors import InputError, StringBPError
from stringbp.extras import require

Client: TypeAlias = Any
"""A `distributed.Client`. Dask is imported only where one is used."""
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_TASKS_PER_THREAD = 3


def connect(address: str) -> Client:
    """Returns a client of the scheduler at an address such as `tcp://host:8786`."""
    require("distributed", "dask")
    import distributed
    from distributed.comm.addressing import get_address_host_port

    # It would log tracebacks of the failures that are explained here.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address)  # A client made with a malformed one hangs as it closes.
        return distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address} ({error}); "
            "start one with 'dask scheduler', and give the address that it prints"
        ) from error


def map_on(
    client: Client, work: Callable[[_Item], _Result], items: Iterable[_Item]
) -> Iterator[_Result]:
    """Like `map`, on the workers. It takes only a few more items than they are busy with.

    `work` must pickle, and may be large: each worker gets it, and unpacks it, once. The scheduler
    keeps a copy, so that it can repeat whatever a lost worker had done.
    """
    if not hasattr(client, "submit"):
        raise InputError(f"client must be a distributed.Client, not {client!r}")
    import dask.config

    pending: deque[Any] = deque()
    with _explaining_failures():
        _require_this_version(client)
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            parcel = client.submit(_Parcel, pickle.dumps(work), pure=False)
    try:
        for item in items:
            with _explaining_failures():
                # Dask would search a bare item for tasks, part by part.
                pending.append(client.submit(_run, parcel, pickle.dumps(item), pure=False))
                most = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)
            while len(pending) > most:
                yield _result(pending.popleft())
        while pending:
            yield _result(pending.popleft())
    finally:
        for future in (*pending, parcel):
            future.release()


def gather(
    client: Client,
    work: Callable[[_Item], _Result],
    items: Sequence[_Item],
    progress: Callable[[int, int], None] | None,
) -> list[_Result]:
    """All the results of `map_on`. `progress` is told how many there are so far, and in all."""
    results = []
    for result in map_on(client, work, items):
        results.append(result)
        if progress:
            progress(len(results), len(items))
    return results


class _Parcel:
    """A pickled function that is unpacked where it is first called."""

    def __init__(self, content: bytes) -> None:
        self._content, self._lock = content, Lock()
        self._work: Callable[[Any], Any] | None = None

    def unpacked(self) -> Callable[[Any], Any]:
        with self._lock:
            if self._work is None:
                self._work = pickle.loads(self._content)
            return self._work

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, (self._content,)


def _run(parcel: _Parcel, item: bytes) -> bytes:
    return pickle.dumps(parcel.unpacked()(pickle.loads(item)))


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    with _explaining_failures():
        error = future.exception()
        if error is None or isinstance(error, CancelledError | KilledWorker):
            return pickle.loads(future.result())
    raise error  # The task's own, even if it is of a type that a broken connection raises too.


def _require_this_version(client: Client) -> None:
    from importlib.metadata import PackageNotFoundError, version

    ours = version("stringbp")
    try:
        found = {"the scheduler": client.run_on_scheduler(version, "stringbp")}
    except PackageNotFoundError as error:
        found = {"the scheduler": error}
    found |= client.run(version, "stringbp", on_error="return")
    for place, theirs in found.items():
        # Any other error is a worker that is just leaving.
        if isinstance(theirs, str | PackageNotFoundError) and theirs != ours:
            raise StringBPError(f"{place} does not have stringbp {ours}; install it there")


@contextmanager
def _explaining_failures() -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        yield
    except KilledWorker as error:
        raise StringBPError(
            "several workers died on the same piece of work; give them more memory"
        ) from error
    except (CancelledError, ClosedClientError, OSError) as error:
        raise StringBPError("the Dask scheduler was lost; restart it, and run again") from error
