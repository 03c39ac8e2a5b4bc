"""Spellings that should match each other are folded into one, in two steps.

`normalized` comes before a text is split, and keeps what splitting and stemming need: ASCII's
capitals, and accents. `unaccented` comes last.
"""

import re
import unicodedata

import regex

# These are soft hyphens, joiners, byte-order marks, the Arabic kashida and the keycap. The
# zero-width space is not one, since it separates words.
_INVISIBLE = regex.compile(r"(?V1)[[\p{Default_Ignorable_Code_Point}\u0640\u20e3]--\u200b]")
# Normalising sorts each run of marks in quadratic time; Unicode's stream-safe format allows 30.
_EXCESS_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
# Normalising turns these into letters and digits, which must not fuse with their neighbours.
_SYMBOL = regex.compile(r"(?V1)[[\p{So}\p{No}]--[\p{dt=None}\p{dt=Sub}\p{dt=Super}\p{Han}]]")
_SUPERSCRIPT = regex.compile(r"\p{dt=Super}+")
_OTHER_DIGIT = regex.compile(r"(?V1)[\p{Nd}--[0-9]]")
_APOSTROPHE = re.compile("[\u2018\u2019\u02bc\u00b4]")
# Outside ASCII, case is folded before a text is split, so a hyphen marks where a capital was.
_CAMEL_CASE = regex.compile(r"(?V1)\p{Ll}(?=[\p{Lu}--A-Z])|[\p{Ll}--a-z](?=[A-Z])")
_NOT_ASCII_CAPITALS = re.compile("[^A-Z]+")
# These marks only help a reader: vowel points, stress, and the dot that İ leaves behind.
_READING_AIDS = regex.compile(
    r"(?<=[\p{Arabic}\p{Hebrew}])\p{Mn}+|(?<=\p{Cyrillic})[\u0300\u0301]|(?<=i)\u0307"
)
_ALIKE = {"ё": "е", "\u2010": "-", "\u2044": "/", "\u066b": ".", "\u066c": ","}
_ALIKE_CHARACTER = re.compile(f"[{''.join(_ALIKE)}]")
# This matches anything but ASCII, quotation marks, and plain Chinese.
_NEEDS_FOLDING = re.compile("[^\0-\x7f\u2018-\u201f\u3001\u3002\u4e00-\u9fff]")

# Writers often leave out these marks, and the nukta of Indic scripts. Other marks make a letter.
_ACCENTS = regex.compile(
    r"(?<=[\p{Latin}\p{Greek}\p{Arabic}])\p{Mn}+|\p{Indic_Syllabic_Category=Nukta}"
)
# In Devanagari, a nasal before a consonant of its own class may be written as a dot instead.
_NASAL = regex.compile("ङ्(?=[क-घ])|ञ्(?=[च-झ])|ण्(?=[ट-ढ])|न्(?=[त-ध])|म्(?=[प-भ])|ँ")
_VARIANTS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}
    # Arabic, Persian and Urdu keyboards give other forms of alef, kaf, yeh and heh.
    | dict(zip("ٱکیىےةہھە", "اكيييهههه", strict=True))
    # Bengali and Malayalam have single letters for a consonant without its vowel.
    | {"ৎ": "ত্", "ൺ": "ണ്", "ൻ": "ന്", "ർ": "ര്", "ൽ": "ല്", "ൾ": "ള്", "ൿ": "ക്"}
    | {chr(hiragana): chr(hiragana + 0x60) for hiragana in range(ord("ぁ"), ord("ゖ") + 1)}
)


def normalized(text: str) -> str:
    """Removes compatibility forms, and case outside ASCII. All digits become ASCII's."""
    if text.isascii():
        return text
    text = _APOSTROPHE.sub("'", text)
    if not _NEEDS_FOLDING.search(text):
        return text
    text = _EXCESS_MARKS.sub(r"\1", _INVISIBLE.sub("", text))
    if not unicodedata.is_normalized("NFKC", text):
        text = _SYMBOL.sub(r" \g<0> ", text.replace("™", " ").replace("℠", " "))
        # A hyphen keeps "survey²" a word, and still lets "m2" find "m²".
        text = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"-\g<0> ", text))
    text = _CAMEL_CASE.sub(r"\g<0>-", text)
    text = _NOT_ASCII_CAPITALS.sub(lambda run: run[0].casefold(), text)
    text = _READING_AIDS.sub("", unicodedata.normalize("NFKC", text))
    text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], digit[0])), text)
    return _ALIKE_CHARACTER.sub(lambda character: _ALIKE[character[0]], text)


def unaccented(text: str) -> str:
    """Removes accents from normalized text, and gives each letter's variants one form."""
    if text.isascii() or not _NEEDS_FOLDING.search(text):
        return text
    text = _NASAL.sub("ं", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    return unicodedata.normalize("NFC", text).translate(_VARIANTS)
