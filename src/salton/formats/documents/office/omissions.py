"""What the user is told of content that gives no text."""

from collections.abc import Sequence

from salton.errors import SourceError
from salton.formats.input_file import InputFile

MAX_LISTED = 10


def no_text(input_file: InputFile) -> SourceError:
    return input_file.no_text("a file with no text; if it holds pictures, run OCR on them")


def note_pictures(input_file: InputFile, kind: str, numbers: Sequence[int]) -> None:
    """Gives one note for all the slides or chapters that are only pictures."""
    if not numbers:
        return
    listed = ", ".join(map(str, numbers[:MAX_LISTED]))
    if len(numbers) > MAX_LISTED:
        listed += f" and {len(numbers) - MAX_LISTED} more"
    subject = f"{kind}s {listed} have" if numbers[1:] else f"{kind} {listed} has"
    input_file.note(f"{subject} only pictures, which were not read; run OCR on them")


def note_embedded(input_file: InputFile) -> None:
    input_file.note_once("embedded or linked objects were not read; save each as a file")
