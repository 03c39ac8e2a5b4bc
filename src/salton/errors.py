"""Every error that Salton raises on purpose."""

import difflib
from collections.abc import Iterable


class SaltonError(Exception):
    """The root of every error raised on purpose. Its message names the cause and the cure."""


class InputError(SaltonError, ValueError):
    """An argument, document or vector that cannot be used."""


class SourceError(InputError):
    """A file that cannot be read as documents."""


class QuerySyntaxError(InputError):
    """A Boolean query or a filter that does not parse. `position` counts characters from 0."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class VectorSpaceError(InputError):
    """Vectors from another model than the index's own."""


class CalibrationError(InputError):
    """Too few labels to calibrate, or no calibration that fits a search."""


class ModelError(SaltonError):
    """An embedding model that cannot be found, loaded or run."""


class StorageError(SaltonError):
    """An index that cannot be created, opened or written."""


class DamagedIndexError(StorageError):
    """A file of an index is missing, cut short or altered."""


class LockTimeoutError(StorageError, TimeoutError):
    """Another writer held the index for longer than this one would wait."""


class ServerError(SaltonError):
    """A server that cannot be started or reached, or that is too busy to answer."""


class AccessError(ServerError):
    """A request that the server does not allow."""


class ClusterError(SaltonError):
    """A Ray cluster that cannot be reached, or that cannot do all of a job."""


class TruncationWarning(UserWarning):
    """`Index.embed` was given more text than the model reads."""


def missing_extra(feature: str, extra: str) -> SaltonError:
    return SaltonError(
        f'{feature} needs an extra; in Salton\'s folder, run: pip install ".[{extra}]"'
    )


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def suggest(name: str, known: Iterable[str]) -> str:
    """Suggests the known name that is nearest to an unknown one, or else lists them all."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return f"did you mean {by_folded[close[0]]!r}?"
    return f"choose from {listing(by_folded.values(), 40)}" if by_folded else "there are none"


def listing(names: Iterable[object], most: int = 10) -> str:
    """Names quoted for a one-line message."""
    quoted = [repr(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
