"""Where independent pieces of work run: on this machine's cores, or on a Dask cluster."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from spatialfair_core.errors import InputError

MAX_THREADS = 8

Piece = TypeVar("Piece")
Result = TypeVar("Result")


_watcher: ContextVar[Callable[[float], None] | None] = ContextVar("watcher", default=None)


def parallel_map(
    work: Callable[[Piece], Result], pieces: Iterable[Piece], executor: Executor | None = None
) -> Generator[Result, None, None]:
    """Results in order, by default from local threads. Closing it cancels what has not begun."""
    pieces = list(pieces)
    if executor:
        yield from reported(executor.map(partial(_remotely, work), pieces), pieces)
        return
    if len(pieces) == 1:
        yield work(pieces[0])
        return
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
    try:
        yield from reported(pool.map(work, pieces), pieces)
    finally:
        pool.shutdown(cancel_futures=True)


def reported(results: Iterable[Result], pieces: Sequence[object]) -> Iterator[Result]:
    """One result for each piece, with word of each to any `with_progress` block."""
    for done, result in enumerate(results, 1):
        if len(pieces) > 1 and (on_share := _watcher.get()):
            on_share(done / len(pieces))
        yield result


@contextmanager
def with_progress(on_share: Callable[[float], None]) -> Iterator[None]:
    """Hear how far each pass over a large raster is, in this thread. Raise to cancel it."""
    token = _watcher.set(on_share)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at `address`, or None where there is no address.

    Its workers need SpatialFair, and the same files under the same paths.
    """
    if address is None:
        yield None
        return
    try:
        from distributed import Client

        client = Client(address, timeout=10, set_as_default=False)
    except ImportError as error:
        raise InputError(
            'A scheduler needs Dask. Install it with: pip install ".[dask]"'
        ) from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        if not client.nthreads():
            logging.getLogger(__name__).warning("Waiting: %s has no workers yet.", address)
        try:
            yield client.get_executor(pure=False)
        except CancelledError as error:
            raise InputError(f"The cluster at {address} gave up the work: {error}") from error


def _remotely(work: Callable[[Piece], Result], piece: Piece) -> Result:
    """An InputError travels without its causes, which GDAL's cannot do."""
    try:
        return work(piece)
    except InputError as error:
        message = str(error)
    raise InputError(message)
