"""File types that are known by their suffix to give no text."""

SUFFIXES_BY_REASON = {
    "a picture; save its text with OCR": (
        "avif bmp gif heic ico icns jpeg jpg png psd svg tif tiff webp"
    ),
    "sound or video; save a transcript": "aac avi flac m4a mkv mov mp3 mp4 ogg opus wav webm wmv",
    "an archive; unpack it": "7z bz2 deb dmg iso jar rar rpm tar tgz whl xz zip zst",
    "a format that is not read; save it as PDF, DOCX, PPTX or XLSX": "doc numbers pages ppt",
    "a binary file; exclude it": (
        "a class dll dylib eot exe npy npz o onnx otf pkl pyc pyd safetensors so sqlite sqlite3"
        " ttf wasm woff woff2"
    ),
}
REASONS = {
    suffix: reason for reason, suffixes in SUFFIXES_BY_REASON.items() for suffix in suffixes.split()
}


def binary_reason(name: str) -> str | None:
    """Returns why a file of this name is not read, with the cure."""
    stem, _, suffix = name.lower().removesuffix(".gz").rpartition(".")
    return REASONS.get(suffix) if stem else None
