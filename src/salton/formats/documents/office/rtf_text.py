"""RTF's bytes and escapes as text, by the code pages that the file declares."""

from collections.abc import Callable

from salton.formats.documents.office import rtf_words as words
from salton.formats.documents.office.runs import symbol
from salton.formats.input_file import InputFile


class Decoder:
    """Holds bytes back until `flush`, since one character may be written as several tokens."""

    WORDS = ("ansicpg", "deff", "fcharset", "cpg", *words.DOCUMENT_CODE_PAGES)

    def __init__(self, input_file: InputFile, emit: Callable[[str], None]) -> None:
        self._input_file = input_file
        self._emit = emit
        self._document_code_page = words.WESTERN
        self._font_code_pages: dict[int | None, int] = {}
        self._default_font: int | None = None
        self._pending = bytearray()
        self._code_page = words.WESTERN
        # A Unicode escape is followed by this many characters that stand in for it.
        self._fallback_left = 0

    def declare(self, word: str, number: int, font: int | None) -> None:
        if word == "deff":
            self._default_font = number
        elif word == "cpg":
            self._font_code_pages[font] = number
        elif word != "fcharset":
            self._document_code_page = words.DOCUMENT_CODE_PAGES.get(word, number) or words.WESTERN
        elif number in words.CHARSET_CODE_PAGES:
            self._font_code_pages[font] = words.CHARSET_CODE_PAGES[number]

    def add_bytes(self, content: bytes, font: int | None) -> None:
        skipped = min(self._fallback_left, len(content))
        self._fallback_left -= skipped
        if skipped < len(content):
            font = self._default_font if font is None else font
            self._hold(content[skipped:], self._font_code_pages.get(font, self._document_code_page))

    def add_unit(self, unit: int, fallback_length: int) -> None:
        """Adds a UTF-16 code unit, which RTF writes as a signed number."""
        self._hold((unit & 0xFFFF).to_bytes(2, "little"), words.UTF_16)
        self._fallback_left = fallback_length

    def is_fallback(self) -> bool:
        """Returns whether the next character stands in for an escape, and counts it if so."""
        was_left, self._fallback_left = self._fallback_left, max(0, self._fallback_left - 1)
        return was_left > 0

    def flush(self) -> None:
        self._fallback_left = 0
        if self._pending:
            self._emit(self._decode())
            self._pending.clear()

    def _hold(self, content: bytes, code_page: int) -> None:
        if code_page != self._code_page:
            self.flush()
            self._code_page = code_page
        self._pending += content

    def _decode(self) -> str:
        if self._code_page == words.SYMBOL:
            return "".join(symbol("Symbol", code) for code in self._pending)
        codec = words.CODECS.get(self._code_page, f"cp{self._code_page}")
        try:
            return self._pending.decode("ascii" if self._is_ascii() else codec, "replace")
        except LookupError:
            raise self._input_file.error(
                f"uses code page {self._code_page}, which is unknown; save it as DOCX"
            ) from None

    def _is_ascii(self) -> bool:
        return self._code_page != words.UTF_16 and self._pending.isascii()
