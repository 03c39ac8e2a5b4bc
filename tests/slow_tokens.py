"""The rules of `salton.analysis.tokens`, as a regular expression."""

from itertools import pairwise
from operator import add

import regex

from salton.analysis.folding import normalized

_CJK_LETTER = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー〆]&&[\p{L}\p{N}]]"
_SOUTHEAST_ASIAN_LETTER = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_CJK_LETTER}--{_SOUTHEAST_ASIAN_LETTER}]"
_NAME = rf"[{_LETTER}_][{_LETTER}\p{{M}}_]*+"
_FLAG = r"\p{Regional_Indicator}"
_TOKEN = regex.compile(
    rf"(?V1)({_NAME}(?:(?:[.-]|::){_NAME})*+)((?<=[a-zA-Z])(?:\+\+|#(?!{_LETTER})))?"
    rf"|({_CJK_LETTER}+)|((?:{_SOUTHEAST_ASIAN_LETTER}\p{{M}}*)+)"
    rf"|({_FLAG}{{1,2}}|[\p{{Extended_Pictographic}}--[©®]])"
)
_CLUSTER = regex.compile(r"\P{M}\p{M}*")
_AT_CAPITALS = r"(?V1)(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?:[a-rt-z]|s[a-z]))"
_AT_DIGITS = r"|(?<=[0-9])(?=[^0-9])|(?<=[^0-9])(?=[0-9])"
_MAX_BYTES = {"&": 4, "/": 2}


def split(text, decimal_mark, splits_digits):
    """The forms, words, variants and capitals of a text."""
    text, forms, words, variants = normalized(text), [], [], []
    for token in _TOKEN.finditer(text):
        name, sign, cjk, southeast_asian, emoji = token.groups("")
        if name:
            _identifier(token, name, sign, forms, words, variants)
        elif emoji:
            forms.append(emoji)
        else:
            letters = cjk or _CLUSTER.findall(southeast_asian)
            if southeast_asian and len(letters) > 2:
                forms.append(southeast_asian)
            forms += map(add, letters, letters[1:])
            words += [(letter, None) for letter in letters]
    names = [(word, at) for word, at in words if at is not None]
    for word, _ in names:
        if 1 < len(subwords := regex.split(_AT_CAPITALS + _AT_DIGITS * splits_digits, word)) <= 8:
            if len(subwords) == 2 and regex.search("[a-z][0-9]+$", word):
                subwords = subwords[1:] * (len(subwords[1]) >= 3)
            variants += [own for own in subwords if len(own.encode()) > 1]
    _across(text, names, forms, variants, chr(decimal_mark))
    capitals = [word for word, _ in names if regex.fullmatch("[A-Z]{2,4}", word)]
    kinds = forms, [word for word, _ in words], variants, capitals
    return [[token.encode().lower().decode() for token in kind] for kind in kinds]


def _identifier(token, name, sign, forms, words, variants):
    parts = [(part[0], token.start() + part.start()) for part in regex.finditer(r"[^-.:_]+", name)]
    if not parts:
        return
    members, solid = name.replace("::", ".").split("."), "".join(part for part, _ in parts)
    size, has_digit = len(name.encode()), bool(regex.search("[0-9]", name))
    is_solid = (
        len(parts) > 1
        and not regex.search(r"[_:]|[0-9]\.[0-9]", name)
        and not ("." in name and size > 10)
        and not (regex.search("[0-9]-[0-9]", name) and len(solid.encode()) < 7)
        and (len(parts) <= 3 or size <= 10 or has_digit)
    )
    variants += [solid] * is_solid
    is_prose = is_solid and len(members) == 1 and not has_digit
    if sign or (parts[0][0] != name and not is_prose):
        forms.append(name + sign)
    if len(members) > 1:  # ERR_CONN_RESET stays findable in errors.ERR_CONN_RESET
        forms += [member for member in members if "_" in member or "-" in member]
    words += parts
    if sign:
        if len(parts) > 1:  # and C++ in Objective-C++
            forms.append(name[parts[-1][1] - token.start() :] + sign)
        words.append((sign, None))


def _across(text, names, forms, variants, decimal_mark):
    for (left, start), (right, at) in pairwise(names):
        if (
            at != start + len(left) + 1
            or regex.match(r"\p{M}", left)
            or regex.match(r"\p{M}", right)
        ):
            continue
        mark, sizes = text[at - 1], (len(left.encode()), len(right.encode()))
        if mark == "'" and sizes[1] > 1 and (left in "oO" or regex.match("[A-Z]", right)):
            variants.append(left + right)
        elif max(sizes) <= _MAX_BYTES.get(mark, 0):
            forms.append(left + mark + right)
            variants += [left + right] * (mark == "&" and sum(sizes) > 2)
        number = regex.compile(r"(?<![0-9][,.'])[0-9]+([,.'])[0-9]+(?:\1[0-9]+)*").match(
            text, start
        )
        if not number:
            continue
        first, *groups = number[0].split(number[1])
        is_grouped = regex.fullmatch(r"[1-9][0-9]{0,2}(?:\D[0-9]{2,3})*\D[0-9]{3}", number[0])
        if is_grouped and (len(groups) > 1 or number[1] != decimal_mark):
            variants.append(first + "".join(groups))
        elif len(groups) == 1 and number[1] == ",":
            forms.append(f"{first}.{groups[0]}")
