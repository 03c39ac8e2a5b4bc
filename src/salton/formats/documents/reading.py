"""A file read as sections. Each format's library is imported when such a file is first read."""

import os
import stat
from pathlib import Path
from typing import IO

from salton.errors import SourceError
from salton.formats import limits
from salton.formats.documents.binaries import binary_reason
from salton.formats.documents.section import Outline, Section
from salton.formats.documents.splitting import split
from salton.formats.input_file import InputFile, open_input
from salton.types.sync_options import TableOptions

MARKDOWN = (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".qmd", ".rmd")
RESTRUCTURED_TEXT = (".rst", ".rest")
HTML = (".html", ".htm", ".xhtml")
PLAIN = (".txt", ".text", ".log")
# HTML, XML and Python can declare an encoding. The detector heeds that only for its candidates.
DECLARABLE_ENCODINGS = (
    *(f"iso-8859-{part}" for part in (2, 5, 6, 7, 8, 9, 13, 15)),
    *(f"windows-{page}" for page in (874, 1250, 1253, 1254, 1255, 1256, 1257)),
    *("big5", "euc-jp", "euc-kr", "iso-2022-jp", "koi8-r", "koi8-u", "tis-620"),
)


def read_document(
    path: Path, encoding: str | None = None, opened: IO[bytes] | None = None
) -> list[Section]:
    """Returns the file's sections, in order. Raises `SourceError` if it cannot be read."""
    name = os.fsencode(path.name).decode(errors="replace").removesuffix(".gz")
    # Sphinx publishes its sources as page.rst.txt.
    if name.removesuffix(".txt").endswith(MARKDOWN + RESTRUCTURED_TEXT):
        name = name.removesuffix(".txt")
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise SourceError(f"{path}: not a regular file; save its content as one")
        if reason := binary_reason(path.name):
            raise SourceError(f"{path}: {reason}")
        with open_input(path, TableOptions(encoding=encoding), opened) as input_file:
            return list(split(_outline(input_file, name), Path(name).stem))
    except OSError as error:
        raise SourceError(
            f"{path}: cannot be read ({error.strerror}); check the path and its permissions"
        ) from None


def _outline(input_file: InputFile, name: str) -> Outline:
    suffix = Path(name).suffix.lower()
    if input_file.size > limits.MAX_DOCUMENT_BYTES:
        raise input_file.error(f"larger than {limits.MAX_DOCUMENT_BYTES >> 30} GiB; split it")
    if suffix == ".pdf" or (input_file.magic == b"%PDF" and not suffix):
        from salton.formats.documents.pdf import outline_pdf

        return outline_pdf(input_file)
    if suffix in (".docx", ".docm"):
        from salton.formats.documents.docx import outline_docx

        return outline_docx(input_file)
    if suffix in HTML:
        from salton.formats.documents.html import outline_html

        return outline_html(_read_text(input_file))
    lines = _read_text(input_file).split("\n")
    return _outline_lines(lines, name, suffix)._replace(numbers=range(1, len(lines) + 1))


def _outline_lines(lines: list[str], name: str, suffix: str) -> Outline:
    if suffix in PLAIN:
        return Outline(lines)
    if suffix in MARKDOWN:
        from salton.formats.documents.markdown import outline_markdown

        return outline_markdown(lines)
    if suffix in RESTRUCTURED_TEXT:
        from salton.formats.documents.rst import outline_rst

        return outline_rst(lines)
    from salton.formats.documents.code import outline_code

    return outline_code(lines, name)


def _read_text(input_file: InputFile) -> str:
    head = (input_file.magic + input_file.file.read(4096)).lower()
    input_file.candidates += tuple(name for name in DECLARABLE_ENCODINGS if name.encode() in head)
    if input_file.magic == b"%PDF" or input_file.is_binary():
        raise input_file.no_text(
            "binary, or text with NUL bytes; correct its suffix, or exclude it"
        )
    blocks, count = [], 0
    with input_file.text() as stream:
        while block := stream.read(1 << 20):
            count += len(block)
            if count > limits.MAX_DOCUMENT_CHARACTERS:
                raise input_file.error(
                    f"over {limits.MAX_DOCUMENT_CHARACTERS:,} characters; split it"
                )
            # Some codecs, UTF-7 for one, let lone surrogates through.
            blocks.append(block.encode(errors="replace").decode())
    return "".join(blocks).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
