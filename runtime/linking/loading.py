"""Which table a tagger links with."""

from pathlib import Path
from typing import TYPE_CHECKING

from entitype.common.links.format import LINK_TABLE_FOLDER

if TYPE_CHECKING:
    from entitype.runtime.linking.linker import Linker


def open_linker(corpus: str | Path | None, exported: Path | None) -> "Linker | None":
    """That of the corpus, or else of the table that an exported tagger's folder may have."""
    if corpus is None and exported and (exported / LINK_TABLE_FOLDER).is_dir():
        corpus = exported
    if corpus is None:
        return None
    from entitype.runtime.linking.linker import Linker

    return Linker.load(corpus)
