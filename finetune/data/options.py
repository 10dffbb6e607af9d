"""What a user can say about a file's layout, where detection is not enough."""

import codecs
from typing import Any, Literal

from pydantic import Field, field_validator

from entitype.common.settings import Settings

ROLES = ("word", "tag", "pos", "head", "relation", "sentence", "document", "text", "spans")

Offsets = Literal[
    "tokens", "characters", "utf-16", "lf", "utf-16-lf", "crlf", "bytes", "composed", "from-1"
]

_FORMATS = {
    "conll": "columns",
    "conllu": "columns",
    "csv": "columns",
    "tsv": "columns",
    "jsonl": "json",
    "i2b2": "xml",
}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class ReadOptions(Settings):
    """Every field is optional: what is not given is detected.

    `columns` maps a role to a column's number (from 1, or from the end if negative), a header's
    name, a JSON key, a key of CoNLL-U's MISC column, or "none".
    """

    format: Literal["columns", "json", "xml", "brat", "pubtator", "parquet", "text"] | None = None
    encoding: str | None = None
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    quotes: bool | None = None
    columns: dict[str, str] = Field(default_factory=dict)
    labels: tuple[str, ...] = ()
    plain_tags: bool = False
    inclusive_ends: bool = False
    # Left out of dumps unless given, so that the keys of stored results do not depend on it.
    offsets: Offsets | None = Field(default=None, exclude_if=lambda value: value is None)
    nested: Literal["shortest", "longest"] | None = None
    use_predictions: bool = False
    max_tokens: int | None = Field(default=None, ge=1)

    def shared_out(self) -> tuple["ReadOptions", "ReadOptions"]:
        """The options for unlabelled text and those for labelled files, if a command has both."""
        columns, is_plain = dict(self.columns), self.format == "text"
        for_text = ReadOptions(
            format="text" if is_plain else None,
            encoding=self.encoding,
            columns={"text": columns.pop("text")} if "text" in columns else {},
            max_tokens=self.max_tokens,
        )
        rest = {"format": None if is_plain else self.format, "columns": columns}
        return for_text, self.model_copy(update=rest)

    @field_validator("format", mode="before")
    @classmethod
    def _family(cls, value: Any) -> Any:
        return _FORMATS.get(value, value) if isinstance(value, str) else value

    @field_validator("separator", mode="before")
    @classmethod
    def _character(cls, value: Any) -> Any:
        return _SEPARATORS.get(value, value) if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, value: str | None) -> str | None:
        try:
            codecs.getincrementaldecoder(value or "utf-8")
            b" ".decode(value or "utf-8", "ignore")
        except (LookupError, UnicodeError):
            raise ValueError(f"{value} is no text encoding; try utf-8 or cp1252") from None
        return value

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

    @field_validator("labels", mode="before")
    @classmethod
    def _names(cls, value: Any) -> Any:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value
