"""What a user can say about a file of records, where its content is not enough."""

from typing import Any

from pydantic import Field, field_validator

from entitype.common.settings import Settings
from entitype.common.text import Encoding

NAME_ROLES = ("name", "type", "id")
ROLES = (
    *("word", "tag", "pos", "head", "relation", "sentence", "document", "text", "spans"),
    *NAME_ROLES,
)

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class RecordOptions(Settings):
    """How to read a file. `encoding` applies only to files that are not in Unicode.

    `columns` maps a role to a column's number (from 1, or from the end if negative), a header's
    name, a JSON key, a key of CoNLL-U's MISC column, or "none".
    """

    encoding: Encoding | None = None
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    quotes: bool | None = None
    columns: dict[str, str] = Field(default_factory=dict)

    def for_lists(self) -> "RecordOptions":
        """The options that apply to a command's lists of names or vectors."""
        columns = {role: column for role, column in self.columns.items() if role in NAME_ROLES}
        return RecordOptions(encoding=self.encoding, columns=columns)

    @field_validator("separator", mode="before")
    @classmethod
    def _character(cls, value: Any) -> Any:
        return _SEPARATORS.get(value, value) if isinstance(value, str) else value

    @field_validator("columns", mode="before")
    @classmethod
    def _roles(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = dict(pair.partition("=")[::2] for pair in value.split(","))
        if not isinstance(value, dict):
            return value
        columns = {role.strip(): str(column).strip() for role, column in value.items()}
        if not set(columns) <= set(ROLES) or not all(columns.values()):
            raise ValueError(f"write it as word=1,tag=4; the roles are {', '.join(ROLES)}")
        return columns
