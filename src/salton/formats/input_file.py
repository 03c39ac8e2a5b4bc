"""A file or standard input as bytes or text that can be read more than once."""

import gzip
import io
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import filterfalse, zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeAlias

import pyarrow as pa

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.encodings import detect
from salton.types.sync_options import TableOptions

BLOCK_BYTES = 1 << 16
_DECLARATION_BYTES = 4096
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ZIPPED = (
    ".docx .docm .dotx .dotm .pptx .pptm .ppsx .ppsm .potx .xlsx .xlsm .xlsb "
    ".odt .ott .odp .otp .ods .epub"
)
_SIGNATURES = dict.fromkeys(_ZIPPED.split(), ZIP) | {
    ".pdf": b"%PDF",
    ".parquet": b"PAR1",
    ".rtf": rb"{\rt",
    ".xls": COMPOUND_FILE,
}
_ARMOURS = (b"$ANSIBLE_VAULT;", b"-----BEGIN PGP MESSAGE-", b"-----BEGIN AGE ENCRYPTED FILE-")

Values: TypeAlias = pa.Array | list[object]


class NoTextError(SourceError):
    """A file that is not damaged, but is binary, encrypted or otherwise without text to index."""


class Chunk(NamedTuple):
    """Consecutive records as a format's reader finds them, and where each starts."""

    columns: dict[str, Values]
    rows: list[int]
    # In a sheet, these mark the cells that hold numbers, whose point is surely a decimal point.
    numbers: Mapping[str, pa.Array] | None = None
    # In CSV, `rows` holds lines, and these are the rows that a spreadsheet shows.
    shown_rows: list[int] | None = None

    def number_cells(self, name: str) -> pa.Array | None:
        return self.numbers.get(name) if self.numbers else None


def in_batches(records: Iterable[tuple[int, int, Any]]) -> Iterator[tuple[list[Any], list[int]]]:
    """Takes where each record starts, its length and the record. Yields records and starts."""
    batch, starts, size = [], [], 0
    for start, length, record in records:
        batch.append(record)
        starts.append(start)
        size += length
        if len(starts) == limits.BATCH_ROWS or size > limits.BATCH_CHARACTERS:
            yield batch, starts
            batch, starts, size = [], [], 0
    if starts:
        yield batch, starts


class InputFile:
    """An open file, with the options for it and the notes that reading it gives."""

    def __init__(self, name: str, file: IO[bytes], options: TableOptions) -> None:
        self.name = name
        self.file = file
        self.options = options
        self.notes: list[str] = []
        self.unit = "line"
        # This decides what 1.234 means when nothing in the file settles it.
        self.usual_decimal: str | None = "."
        self.size = file.seek(0, io.SEEK_END)
        self.check_size(self.size)
        file.seek(0)
        self.magic = file.read(4)

    def place(self, row: int | None) -> str:
        return self.name if row is None else f"{self.name}, {self.unit} {row}"

    def error(self, message: str, row: int | None = None) -> SourceError:
        return SourceError(f"{self.place(row)}: {' '.join(message.splitlines())}")

    def no_text(self, message: str, row: int | None = None) -> NoTextError:
        return NoTextError(*self.error(message, row).args)

    def note(self, message: str, row: int | None = None) -> None:
        self.notes.append(f"{self.place(row)}: {message}")

    def note_once(self, message: str) -> None:
        if f"{self.name}: {message}" not in self.notes:
            self.note(message)

    def check_size(self, unpacked: int) -> None:
        if unpacked > limits.MAX_FILE_BYTES:
            raise self.error(f"larger than {limits.MAX_FILE_BYTES >> 30} GiB; split it")
        if unpacked > max(limits.ALWAYS_UNPACKED_BYTES, limits.MAX_PACKING_RATIO * self.size):
            raise self.error(
                f"unpacks to over {limits.MAX_PACKING_RATIO} times its size;"
                " if you trust it, save it uncompressed"
            )

    def check_characters(self, count: int) -> None:
        if count > limits.MAX_DOCUMENT_CHARACTERS:
            raise self.error(f"over {limits.MAX_DOCUMENT_CHARACTERS:,} characters; split it")

    def unpacked(self) -> IO[bytes]:
        """Returns the bytes from their start, gunzipped if they are packed."""
        return io.BufferedReader(_Unpacked(self), BLOCK_BYTES)

    def start(self) -> bytes:
        """Returns the first few bytes, unpacked."""
        return _Unpacked(self).read(64) or b""

    @cached_property
    def encoding(self) -> str:
        stream = _Unpacked(self)
        return self.encoding_of(iter(lambda: stream.read(BLOCK_BYTES), b""))

    def encoding_of(self, blocks: Iterator[bytes]) -> str:
        """Returns the codec of the file or of a part of it, and notes a guess."""
        if given := self.options.encoding:
            try:
                b"a".decode(given, "replace")
            except (LookupError, ValueError):
                raise self.error(f"--encoding {given!r} is unknown; try utf-8") from None
            return given
        sample = next(blocks, b"")
        # ASCII tells no encodings apart, so the sample skips from any declaration to other bytes.
        if sample.isascii() and (later := next(filterfalse(bytes.isascii, blocks), b"")):
            sample = sample[:_DECLARATION_BYTES] + later
        suffix = Path(self.name.lower().removesuffix(".gz")).suffix
        codec, is_guess = detect(sample + next(blocks, b""), suffix)
        if is_guess:
            self.note_once(f"read as {codec}, a guess; if letters look wrong, pass --encoding")
        return codec

    def _decode(self, errors: str) -> IO[str]:
        stream = self.unpacked()
        return io.TextIOWrapper(stream, self.encoding, errors, newline="")

    def is_binary(self) -> bool:
        """By git's rule, text has no NUL near its start."""
        with suppress(UnicodeError):
            return "\0" in self._decode("replace").read(8000)
        return False

    def is_opaque(self) -> bool:
        """Returns whether it does not even start as its format does, as after encryption."""
        self.file.seek(0)
        if self.file.read(64).startswith(_ARMOURS):
            return True
        signature = _SIGNATURES.get(Path(self.name).suffix.lower())
        return not signature.startswith(self.magic) if signature else self.is_binary()

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        """Returns the text from its start, with line ends as they are in the file."""
        try:
            with self._decode("strict") as text:
                yield text
        except UnicodeError as error:
            raise self.no_text(
                f"not valid {self.encoding}; name the file's encoding with --encoding",
                self._undecodable_line() if isinstance(error, UnicodeDecodeError) else None,
            ) from None

    def _undecodable_line(self) -> int | None:
        # The decoder reads ahead, so its error does not say which line is at fault.
        pairs = zip_longest(self._decode("replace"), self._decode("ignore"))
        try:
            return next((line for line, (a, b) in enumerate(pairs, 1) if a != b), None)
        except UnicodeError:
            return None


class _Cursor(io.RawIOBase):
    """A reader with a position of its own, which leaves the file open."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.position = 0

    def read(self, size: int = -1) -> bytes:
        self.file.seek(self.position)
        data = self.file.read(size)
        self.position += len(data)
        return data


class _Unpacked(io.RawIOBase):
    """The source's bytes, gunzipped where they are packed, within the size limits."""

    def __init__(self, input_file: InputFile) -> None:
        self.input_file = input_file
        cursor = _Cursor(input_file.file)
        packed = input_file.magic.startswith(b"\x1f\x8b")
        self.stream = gzip.GzipFile(fileobj=cursor, mode="rb") if packed else cursor
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self.stream.read(len(buffer))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.input_file.error(f"damaged gzip ({error}); get a new copy") from None
        self.count += len(data)
        self.input_file.check_size(self.count)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_input(
    path: Path, options: TableOptions, opened: IO[bytes] | None = None
) -> Iterator[InputFile]:
    """Open `path`, unless it is `opened`; or standard input for "-", through a temporary file."""
    piped = str(path) == "-"
    with ExitStack() as stack:
        try:
            file = opened or (sys.stdin.buffer if piped else stack.enter_context(path.open("rb")))
        except OSError as error:
            raise SourceError(f"{path}: cannot be opened ({error.strerror})") from None
        if piped or not file.seekable():
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            while file.tell() <= limits.MAX_FILE_BYTES and (block := pipe.read(BLOCK_BYTES)):
                file.write(block)
        input_file = InputFile("standard input" if piped else str(path), file, options)
        try:
            yield input_file
        except SourceError as error:
            raise (NoTextError(*error.args) if input_file.is_opaque() else error) from None
