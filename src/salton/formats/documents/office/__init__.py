"""Reads the files of word processors, slides and books."""

READERS = {
    **dict.fromkeys((".docx", ".docm", ".dotx", ".dotm"), "docx"),
    **dict.fromkeys((".pptx", ".pptm", ".ppsx", ".ppsm", ".potx"), "pptx"),
    **dict.fromkeys((".odt", ".ott", ".odp", ".otp"), "opendocument"),
    ".epub": "epub",
    ".rtf": "rtf",
}
