"""What a user can say about a file's layout, where detection is not enough."""

from typing import Any, Literal

from pydantic import Field, field_validator

from entitype.common.records.options import RecordOptions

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


class ReadOptions(RecordOptions):
    """Every field is optional: what is not given is detected."""

    format: Literal["columns", "json", "xml", "brat", "pubtator", "parquet", "text"] | None = None
    labels: tuple[str, ...] = ()
    plain_tags: bool = False
    inclusive_ends: bool = False
    # Left out of dumps unless given, so that the keys of stored results do not depend on it.
    offsets: Offsets | None = Field(default=None, exclude_if=lambda value: value is None)
    nested: Literal["shortest", "longest"] | None = None
    use_predictions: bool = False
    max_tokens: int | None = Field(default=None, ge=1)

    def for_text_and_labels(self) -> tuple["ReadOptions", "ReadOptions"]:
        """Split the options into those for unlabelled text and those for labelled files."""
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

    @field_validator("labels", mode="before")
    @classmethod
    def _names(cls, value: Any) -> Any:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value
