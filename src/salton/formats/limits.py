"""Bounds on a table or a document, set well above real use."""

MAX_FILE_BYTES = 256 << 30
# Text packs 3 to 20 times. Small files are exempt, so that repetitive ones still read.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 128 << 20
MAX_CELL_CHARACTERS = 256 << 20
MAX_NESTING = 100
MAX_COLUMNS = 4096

# A document is read whole, so its text, or the XML in a zipped one, has to fit in memory.
MAX_DOCUMENT_BYTES = 2 << 30
MAX_DOCUMENT_CHARACTERS = 256 << 20
MAX_XML_BYTES = 128 << 20
ALWAYS_UNPACKED_XML_BYTES = 8 << 20
MAX_RTF_NESTING = 1000
# Code beyond these is generated. It is split by paragraph, since lexers can be very slow on it.
MAX_LEXED_CHARACTERS = 2 << 20
MAX_LEXED_LINE = 2000

BATCH_ROWS = 8192
BATCH_CHARACTERS = 4 << 20
