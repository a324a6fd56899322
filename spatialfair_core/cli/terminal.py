"""Progress on standard error, and a Ctrl-C that keeps the work so far."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from spatialfair_core.errors import InputError
from spatialfair_core.workers import with_progress

if TYPE_CHECKING:
    from spatialfair_core.jobs.progress import OnProgress

INTERRUPTED = 130


@contextmanager
def progress_bar() -> Iterator["OnProgress"]:
    with _bar(transient=False) as show:
        yield lambda update: show(update.stage, update.share)


@contextmanager
def showing_passes(stage: str) -> Iterator[None]:
    """A bar for each pass over a large raster."""
    with _bar(transient=True) as show, with_progress(partial(show, stage)):
        yield


@contextmanager
def _bar(*, transient: bool) -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal; in a log, one line for each stage."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False)
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=transient, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)

        def show(stage: str, share: float) -> None:
            if not console.is_terminal and stage != bar.tasks[0].description:
                console.print(f"{share:4.0%} {stage}", soft_wrap=True)
            bar.update(task, completed=share, description=stage)

        yield show


@contextmanager
def stop_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C sets the event, and a second one interrupts as usual."""
    stop = threading.Event()

    def on_interrupt(*_: object) -> None:
        stop.set()
        # Not print: the signal may arrive in the middle of another one.
        os.write(2, b"\nStopping, and saving the work so far. Ctrl-C again leaves now.\n")
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield stop
    except InputError as error:
        if not stop.is_set():
            raise
        print(error, file=sys.stderr)
    finally:
        signal.signal(signal.SIGINT, usual)
    if stop.is_set():
        raise SystemExit(INTERRUPTED)


def print_table(rows: list[dict[str, str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    if rows:
        table = Table(*rows[0], box=None)
        for row in rows:
            table.add_row(*row.values())
        Console(markup=False, emoji=False, highlight=False).print(table)
