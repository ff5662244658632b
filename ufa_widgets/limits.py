"""Sizes past which input is refused, so that no file or rule can exhaust the machine."""

# Files
MAX_UPLOAD_BYTES = 200 * 1024**2
MAX_FILE_BYTES = 1024**3
MAX_UNPACKED_BYTES = 2 * 1024**3

# Tables
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 50_000_000
# Past this size, a grid must have a value in one cell out of MAX_CELLS_PER_VALUE.
MAX_SPARSE_CELLS = 5_000_000
MAX_CELLS_PER_VALUE = 200
MAX_CATEGORIES = 1000
MAX_SITES = 200

# Rules
MAX_RULE_LENGTH = 5000
MAX_RULE_NESTING = 20
MAX_RULES_PER_LINE = 20

# Points scores
MAX_ITEMS = 20
MAX_VARIABLES = 20
MAX_TIERS = 5
# With the edges of all its bands.
MAX_ITEMS_IN_ALL = 200
MAX_POINTS = 100
