"""The note on pages that show a picture and no text."""

from contextlib import closing
from itertools import groupby

import pypdfium2 as pdfium

from salton.formats.input_file import InputFile

# Fewer paths are the rules and borders of a blank page; more are a drawing, or text as outlines.
MIN_PATHS = 20
MAX_RANGES = 12


def note_pictures(input_file: InputFile, document: pdfium.PdfDocument, textless: list[int]) -> None:
    """`textless` holds the indexes of the pages without text."""
    numbers = [at + 1 for at in textless if _has_picture(document, at)]
    if len(numbers) == 1:
        input_file.note(f"page {numbers[0]} is a picture and was not read; run OCR on it")
    elif numbers:
        input_file.note(f"pages {_ranges(numbers)} are pictures and were not read; run OCR on them")


def _has_picture(document: pdfium.PdfDocument, at: int) -> bool:
    with closing(document[at]) as page:
        paths = 0
        for each in page.get_objects():
            paths += each.type == pdfium.raw.FPDF_PAGEOBJ_PATH
            if each.type == pdfium.raw.FPDF_PAGEOBJ_IMAGE or paths >= MIN_PATHS:
                return True
    return False


def _ranges(numbers: list[int]) -> str:
    grouped = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    runs = [[number for _, number in run] for _, run in grouped]
    named = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:MAX_RANGES]]
    rest = sum(map(len, runs[MAX_RANGES:]))
    return ", ".join(named) + (f" and {rest} more" if rest else "")
