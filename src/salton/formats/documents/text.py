"""A whole file, or a part of one, as text."""

from salton.formats.encodings import codec_of
from salton.formats.input_file import BLOCK_BYTES, InputFile


def read_text(input_file: InputFile) -> str:
    if input_file.magic == b"%PDF" or input_file.is_binary():
        raise input_file.no_text(
            "binary, or text with NUL bytes; correct its suffix, or exclude it"
        )
    blocks, count = [], 0
    with input_file.text() as stream:
        while block := stream.read(1 << 20):
            input_file.check_characters(count := count + len(block))
            blocks.append(block)
    return _normalized("".join(blocks))


def decoded(content: bytes, input_file: InputFile, label: str | None = None) -> str:
    """Returns the text of a part of a file, such as a mail's body, whose charset is `label`.

    A part without a known label is read as a file would be. Invalid bytes become U+FFFD.
    """
    # Mail is labelled as ASCII by default, whatever it holds.
    codec = codec_of(label) if label and label.lower() != "us-ascii" else None
    blocks = (content[at : at + BLOCK_BYTES] for at in range(0, len(content), BLOCK_BYTES))
    codec = codec or input_file.encoding_of(blocks)
    text = content.decode(codec, "replace")
    if "\ufffd" in text and text != content.decode(codec, "ignore"):
        input_file.note_once(f"some bytes are not valid {codec}, and are shown as \ufffd")
    input_file.check_characters(len(text))
    return _normalized(text)


def _normalized(text: str) -> str:
    # Some codecs, UTF-7 for one, let lone surrogates through.
    text = text.encode(errors="replace").decode()
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
