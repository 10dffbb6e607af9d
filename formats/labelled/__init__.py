"""Reading, checking and writing labelled files."""

from entitype.formats.labelled.options import ReadOptions
from entitype.formats.labelled.reading import read_sentences

__all__ = ["ReadOptions", "read_sentences"]
