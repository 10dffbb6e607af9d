"""A file of sentences that is being read: what its reader is told, and what it found."""

from dataclasses import dataclass, field

from entitype.common.records.file import RecordFile
from entitype.common.records.options import NAME_ROLES
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.tags import Scheme


@dataclass
class SentenceFile(RecordFile):
    """A file of sentences. Its reader records what it detected in `layout` and `scheme`.

    A file that is not `labelled` is read for its words alone. With `strict`, entities whose tags
    break the rules of that scheme are left out. Read `as_written`, a text stays whole, as one
    sentence with its surface and ids. With a `default_type`, a span needs no label of its own.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    labelled: bool = True
    strict: Scheme | None = None
    as_written: bool = False
    default_type: str | None = None
    layout: list[str] = field(default_factory=list)
    scheme: Scheme | None = None

    has_quote_flags = True

    def __post_init__(self) -> None:
        """Drop the roles of --columns that describe the command's lists of names."""
        own = {role: at for role, at in self.options.columns.items() if role not in NAME_ROLES}
        self.options = self.options.model_copy(update={"columns": own})

    @property
    def wants_labels(self) -> bool:
        return self.labelled and self.options.columns.get("tag") != "none"
