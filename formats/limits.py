"""How large and how deep input may be. What is beyond a limit is refused where it is met."""

from entitype.common.records.json_files import MAX_NESTING

SENTENCE_TOKENS = 100_000
TEXT_CHARACTERS = 1_000_000
COLUMNS = 1_000
NESTING = MAX_NESTING

# Not refused: a longer document is tagged in parts, and a sentence's context ends with its part.
DOCUMENT_TOKENS = 30_000
