"""Names the codec of some bytes. chardet reads their marks and declarations, or else guesses."""

import re
from contextlib import suppress
from typing import NamedTuple

import chardet
import webencodings

# Any encoding may be declared, but a guess is one of those that are in wide use.
_COMMON = (
    *("cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2"),
    *("cp932", "euc_jis_2004", "cp949", "gb18030", "big5hkscs"),
)
# Other alphabets spell whole words beyond ASCII. Without one, a lone "è" would pass for Cyrillic.
_OTHER_ALPHABETS = ("cp874", "cp1251", "cp1253", "cp1255", "cp1256", "koi8-r")
_WORD = re.compile(rb"[\x80-\xff]{4}")
# A few letters fit many code pages about equally, so the commonest gets this much more confidence.
_WESTERN_PRIOR = 0.04
# chardet gives these names only to text with a byte-order mark, or that is valid as it stands.
_CERTAIN = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")
_NO_CODECS = ("replacement", "x-user-defined")  # Browsers give no readable text for these.
_DECLARING_SUFFIXES = (".html", ".htm", ".xhtml", ".xml", ".css", ".py", ".pyi", ".pyw", ".rb")
_DECLARING_START = re.compile(rb"\s*(<[?!]|<html|<head|<meta|#!|#.*-\*-)", re.IGNORECASE)


class Detection(NamedTuple):
    codec: str
    is_guess: bool


def detect(sample: bytes, suffix: str) -> Detection:
    if suffix not in _DECLARING_SUFFIXES and not _DECLARING_START.match(sample):
        # chardet would take prose about a charset for a declaration.
        sample = re.sub(rb"(?i)charset|coding", b"name", sample)
    ranking = chardet.detect_all(
        sample,
        ignore_threshold=True,
        compat_names=False,
        exclude_encodings=("utf-7", "hz"),  # Plain ASCII can pass for these two.
        no_match_encoding=None,
    )
    likely = _COMMON + _OTHER_ALPHABETS if _WORD.search(sample) else _COMMON
    best = max(
        ranking,
        key=lambda found: (
            found["encoding"] in likely,
            found["confidence"] + _WESTERN_PRIOR * (found["encoding"] == "cp1252"),
        ),
    )
    name = best["encoding"] or "utf-8"
    if name in _CERTAIN:
        return Detection(name, is_guess=False)
    # The type of a text with a declaration is that of its markup or language.
    return Detection(codec_of(name) or name, is_guess=best["mime_type"] == "text/plain")


def codec_of(label: str) -> str | None:
    """Returns the codec that browsers use for a label, or else Python's, if either has one."""
    with suppress(LookupError, ValueError):
        codec = label
        if (web := webencodings.lookup(label)) and web.name not in _NO_CODECS:
            codec = web.codec_info.name
        b"a".decode(codec, "replace")
        # The Encoding Standard decodes GBK as its superset.
        return "gb18030" if codec == "gbk" else codec
    return None
