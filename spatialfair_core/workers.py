"""Where independent pieces of work run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from spatialfair_core.errors import InputError

MAX_THREADS = 8

Piece = TypeVar("Piece")
Result = TypeVar("Result")


def spread(
    work: Callable[[Piece], Result], pieces: Iterable[Piece], executor: Executor | None = None
) -> Generator[Result, None, None]:
    """Results in order, by default from local threads. Closing it cancels what has not begun."""
    if executor:
        yield from executor.map(work, pieces)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
        yield from pool.map(work, pieces)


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
        yield client.get_executor(pure=False)
