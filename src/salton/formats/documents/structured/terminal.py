"""Text that a program wrote for a terminal."""

import re

# These are ECMA-48's control sequences, operating system commands and other escapes.
_ESCAPE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[@-_]?)")


def without_escapes(text: str) -> str:
    """A colour code ends in a letter, which would fuse with the word after it."""
    return _ESCAPE.sub("", text)
