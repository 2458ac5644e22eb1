"""What standard error says of a wait. A bar is drawn only on a terminal, and only once work has proved long."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from .errors import log

Item = TypeVar("Item")
PATIENCE_SECONDS = 0.5
_terminal = Lock()


@contextmanager
def progress(label: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount just done. Work inside other work draws no bar of its own."""
    if not (sys.stderr and sys.stderr.isatty() and _terminal.acquire(blocking=False)):
        yield lambda amount: None
        return
    start, done = time.monotonic(), 0.0
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is None and time.monotonic() - start > PATIENCE_SECONDS:
            bar = _start_bar(label, total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()
        _terminal.release()


def tracked(items: Iterable[Item], label: str, total: int, size: Callable[[Any], int] = lambda _: 1) -> Iterator[Item]:
    with progress(label, total) as advance:
        for item in items:
            yield item
            advance(size(item))


@cache
def say_compiling() -> None:
    """Once in a process. It is no note: those are held until the job ends, and this explains a wait as it starts."""
    if sys.stderr and log.isEnabledFor(logging.WARNING):  # who silences the notes wants quiet
        with suppress(OSError, ValueError):  # a closed stream must not stop the job
            print("Compiling for this machine, which takes some seconds on first use.", file=sys.stderr, flush=True)


def _start_bar(label: str, total: float | None) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=total)
    bar.start()
    return bar
