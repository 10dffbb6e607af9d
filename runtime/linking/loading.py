"""Which table a tagger links with."""

from pathlib import Path
from typing import TYPE_CHECKING

from entitype.common.links.format import LINK_TABLE_FOLDER

if TYPE_CHECKING:
    from entitype.runtime.linking.linker import Linker


def open_linker(corpus: str | Path | None, exported: Path | None) -> "Linker | None":
    """A linker for the corpus, or else for an exported tagger's own table if it has one."""
    if corpus is None and exported and (exported / LINK_TABLE_FOLDER).is_dir():
        corpus = exported
    if corpus is None:
        return None
    from entitype.runtime.linking.linker import Linker

    return Linker.load(corpus)
