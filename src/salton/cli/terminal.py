"""Notes and progress, on standard error. Nothing from a document can steer the terminal."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

# These are controls, line separators, and the characters that reorder a line.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The result has the same length, so that spans still fit."""
    return _UNSAFE.sub(" ", text)


def say(message: str) -> None:
    print_if_read(f"salton: {printable(message)}", sys.stderr)


def print_if_read(text: str, stream: TextIO) -> None:
    """A reader that leaves early, as `head` does, must not stop a command's remaining work."""
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        # Python flushes the stream again at exit, and would fail again.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Shows a bar in a terminal, and elsewhere a line for each tenth of a long job."""
    if not sys.stderr.isatty():
        yield _Tenths(label).update
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn(label),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class _Tenths:
    _MIN_SECONDS = 2

    def __init__(self, label: str) -> None:
        self._label, self._tenth, self._last = label, 0, time.monotonic()

    def update(self, done: int, total: int | None) -> None:
        tenth, now = 10 * done // total if total else 0, time.monotonic()
        if tenth > self._tenth and now - self._last > self._MIN_SECONDS:
            say(f"{self._label} {done:,}/{total:,}")
            self._tenth, self._last = tenth, now
