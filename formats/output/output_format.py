"""The format of `tag`'s output, and which optional fields it has."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from entitype.formats.results import ID, LINK, TaggedItem
from entitype.formats.tags import Scheme

if TYPE_CHECKING:
    import pyarrow as pa

Batches = Iterable[Sequence[TaggedItem]]
To = Literal[
    "jsonl", "parquet", "sheet", "csv", "text", "html", "conll", "conllu", "label-studio", "doccano"
]

SUFFIXES: dict[To, str] = {
    "jsonl": "jsonl",
    "parquet": "parquet",
    "sheet": "csv",
    "csv": "csv",
    "text": "txt",
    "html": "html",
    "conll": "conll",
    "conllu": "conllu",
    "label-studio": "json",
    "doccano": "jsonl",
}
WITH_SCHEMA, BY_TOKEN = ("parquet", "sheet"), ("conll", "conllu")
WITH_FINE_TYPES = ("jsonl", "parquet", "sheet", "csv", "text")


class OutputFormat(NamedTuple):
    """What to write. `ranked` records come by certainty, and `types` are the tagger's, in order.

    Entities have `ids` from a list of names, and `links` to articles. `wiki` is the base URL of
    titles, such as https://en.wikipedia.org/wiki/.
    """

    to: To = "jsonl"
    scheme: Scheme = "iob2"
    ranked: bool = False
    fine_types: bool = False
    for_terminal: bool = False
    types: Sequence[str] = ()
    id_name: str | None = None
    schema: "pa.Schema | None" = None
    ids: bool = False
    links: bool = False
    wiki: str | None = None

    @property
    def attributes(self) -> tuple[str, ...]:
        """The attributes that are written after each entity's five fields."""
        return ID * self.ids + LINK * self.links

    def reserves(self, name: str) -> bool:
        """Whether a record's own field of this name would be lost, or be taken for labels."""
        if self.to == "label-studio":
            return name in ("text", "item")
        has_fields = self.to in ("jsonl", *WITH_SCHEMA)
        return has_fields and (
            name == "entities" or (self.ranked and name in ("item", "certainty"))
        )
