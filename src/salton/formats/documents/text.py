"""A whole file as text."""

from salton.formats.input_file import InputFile

# HTML, XML and Python can declare an encoding. The detector heeds that only for its candidates.
DECLARABLE_ENCODINGS = (
    *(f"iso-8859-{part}" for part in (2, 5, 6, 7, 8, 9, 13, 15)),
    *(f"windows-{page}" for page in (874, 1250, 1253, 1254, 1255, 1256, 1257)),
    *("big5", "euc-jp", "euc-kr", "iso-2022-jp", "koi8-r", "koi8-u", "tis-620"),
)


def read_text(input_file: InputFile) -> str:
    head = (input_file.magic + input_file.file.read(4096)).lower()
    input_file.candidates += tuple(name for name in DECLARABLE_ENCODINGS if name.encode() in head)
    if input_file.magic == b"%PDF" or input_file.is_binary():
        raise input_file.no_text(
            "binary, or text with NUL bytes; correct its suffix, or exclude it"
        )
    blocks, count = [], 0
    with input_file.text() as stream:
        while block := stream.read(1 << 20):
            input_file.check_characters(count := count + len(block))
            # Some codecs, UTF-7 for one, let lone surrogates through.
            blocks.append(block.encode(errors="replace").decode())
    return "".join(blocks).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
