"""Bounds on a table, set well above real use."""

MAX_FILE_BYTES = 256 << 30
# Text packs 3 to 20 times. Small files are exempt, so that repetitive ones still read.
MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 128 << 20
MAX_CELL_CHARACTERS = 256 << 20
MAX_NESTING = 100
MAX_COLUMNS = 4096

BATCH_ROWS = 8192
BATCH_CHARACTERS = 4 << 20
