"""What analysis knows of each language, besides its stemmer and its stop words."""

from salton.analysis.spans import Rules

# Snowball has no stemmer for these. Naming one still chooses a multilingual model.
UNSTEMMED = (
    *("bengali", "bulgarian", "chinese", "croatian", "hebrew", "japanese", "korean", "latvian"),
    *("slovak", "slovenian", "thai", "ukrainian", "urdu", "vietnamese"),
)
STOP_WORDS_OF = {"porter": "english", "dutch_porter": "dutch"}
# These write a compound as one word.
COMPOUNDING = (
    *("danish", "dutch", "dutch_porter", "estonian", "finnish", "german", "hungarian"),
    *("norwegian", "swedish"),
)
# These languages' stemmers know endings that have these letters.
ACCENTS_OF_ENDINGS = {
    "czech": "áéěíůý",
    "finnish": "äö",
    "french": "âèéî",
    "hungarian": "áéóöőúüű",
    "italian": "àìò",
    "polish": "ąćęłóś",
    "portuguese": "áãçéêíõ",
    "romanian": "âășț",
    "spanish": "áéíó",
    "turkish": "ğıüş",
}
_DECIMAL_POINT = (
    *("english", "porter", "arabic", "bengali", "chinese", "hebrew", "hindi", "irish"),
    *("japanese", "korean", "nepali", "persian", "tamil", "thai", "urdu"),
)


def rules_of(language: str) -> Rules:
    """Without a language, a caller may bring terms such as w17, so those stay whole."""
    if language == "none":
        return Rules(0, False)
    return Rules(ord("." if language in _DECIMAL_POINT else ","), True)
