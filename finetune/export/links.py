"""The link table that is stored in an exported tagger."""

from entitype.common.links.format import find_link_table
from entitype.common.links.table import LinkTable
from entitype.common.progress import note

LINKS_IN_CARD = (
    "`link-table/` holds titles of a corpus, hashes of their names, and which articles link to "
    "each other. The tagger gives each entity a title from it."
)


def pruned_table(corpus: str, megabytes: float) -> LinkTable:
    whole = LinkTable.open(find_link_table(corpus))
    if (kept := whole.pruned(round(megabytes * 1e6))) is not whole:
        some, titles = (len(table.arrays["in_links"]) for table in (kept, whole))
        note(
            f"Keeping the most linked {some:,} of {titles:,} titles, which fit in "
            f"{megabytes:g} MB. --link-megabytes sets that size."
        )
    return kept
