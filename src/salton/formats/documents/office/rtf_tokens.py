"""RTF's syntax: groups, control words and the bytes of text."""

import re
from collections.abc import Iterator

TOKEN = re.compile(
    rb"""\\(?:\*[\r\n\ ]*+\\(?P<starred>)|)(?P<word>[a-zA-Z]++)(?P<number>-?\d{1,10})?\ ?
    | (?P<text>[^\\{}\r\n\0]++)
    | (?P<hexadecimal>(?:\\'[0-9a-fA-F]{2})++)
    | \\(?P<escaped>[\\{}])
    | (?P<symbol>[{}]|\\.)
    """,
    re.VERBOSE | re.DOTALL,
)
# This finds a brace, an escaped one, or binary data. Its opening class makes the search fast.
BRACE = re.compile(rb"[\\{}](?:(?<=\\)(?:bin(\d{1,10}) ?|[\\{}])|(?<!\\))")
TEXT = ""

# A token is a control word with its number, a brace or control symbol, or TEXT with its bytes.
Token = tuple[str, int | None, bytes]


class Tokens:
    """A word that opens an optional group, as in `\\*\\word`, is given as "*word"."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._position = 0

    def __iter__(self) -> Iterator[Token]:
        while match := TOKEN.search(self._content, self._position):
            self._position = match.end()
            starred, word, number, text, hexadecimal, escaped, symbol = match.groups()
            if word == b"bin":
                self._position += max(0, int(number or 0))
            elif word:
                name = word.decode() if starred is None else f"*{word.decode()}"
                yield name, int(number) if number else None, b""
            elif symbol:
                yield symbol.decode("latin-1"), None, b""
            elif hexadecimal:
                yield TEXT, None, bytes.fromhex(hexadecimal.replace(b"\\'", b"").decode())
            else:
                yield TEXT, None, text or escaped

    def has_paragraphs_left(self) -> bool:
        return self._content.find(b"\\par", self._position) >= 0

    def skip_group(self) -> None:
        """Moves to the brace that closes the current group, without reading what lies between."""
        depth = 1
        while match := BRACE.search(self._content, self._position):
            self._position = match.end() + int(match[1] or 0)
            depth += (match[0] == b"{") - (match[0] == b"}")
            if not depth:
                self._position = match.start()
                return
        self._position = len(self._content)
