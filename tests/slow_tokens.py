"""The rules of `salton.analysis.tokens`, as a regular expression."""

from operator import add

import regex

from salton.analysis.folding import fold

_CJK_LETTER = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー〆]&&[\p{L}\p{N}]]"
_SOUTHEAST_ASIAN_LETTER = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_CJK_LETTER}--{_SOUTHEAST_ASIAN_LETTER}]"
_NAME = rf"[{_LETTER}_][{_LETTER}\p{{M}}_]*+"
_TOKEN = regex.compile(
    rf"(?V1)({_NAME}(?:(?:[.-]|::){_NAME})*+)((?<=[a-z])(?:\+\+|#(?!{_LETTER})))?"
    rf"|({_CJK_LETTER}+)|((?:{_SOUTHEAST_ASIAN_LETTER}\p{{M}}*)+)"
)
_CLUSTER = regex.compile(r"\P{M}\p{M}*")


def split(text: str) -> tuple[list[str], list[str]]:
    """The forms and the words of a text."""
    forms: list[str] = []
    words: list[str] = []
    for name, sign, cjk, southeast_asian in _TOKEN.findall(fold(text)):
        if name.isalnum() and not sign:
            words.append(name)
        elif name:
            _split_identifier(name, sign, forms, words)
        else:
            letters = cjk or _CLUSTER.findall(southeast_asian)
            if southeast_asian and len(letters) > 2:
                forms.append(southeast_asian)
            forms += map(add, letters, letters[1:])
            words += letters
    return forms, words


def _split_identifier(name: str, sign: str, forms: list[str], words: list[str]) -> None:
    members = name.replace("::", ".").split(".")
    parts = " ".join(members).replace("_", " ").replace("-", " ").split()
    if not parts:
        return
    if sign or parts[0] != name:
        forms.append(name + sign)
    if len(members) > 1:  # ERR_CONN_RESET stays findable in errors.ERR_CONN_RESET
        forms += [member for member in members if "_" in member or "-" in member]
    words += parts
    if sign:
        if len(parts) > 1:  # and C++ in Objective-C++
            forms.append(parts[-1] + sign)
        words.append(sign)
