"""What one `tag` command was asked to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from entitype.formats.documents.file import OutputNeeds
from entitype.formats.documents.inputs import Documents
from entitype.formats.documents.records import Record
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.output.output_format import WITH_SCHEMA, OutputFormat
from entitype.formats.results import TaggedItem, Tagging


class Request(NamedTuple):
    files: Sequence[Path]
    read: ReadOptions
    tagging: Tagging
    output_format: OutputFormat

    def open(self) -> tuple[Documents, OutputFormat]:
        """The inputs, and the output format with what they add to it."""
        output_format = self.output_format
        wanted = OutputNeeds(
            output_format.reserves,
            as_arrow=output_format.to == "parquet",
            paragraphs=self.tagging.join_lines,
            ranked=output_format.ranked,
            streams=output_format.to in ("jsonl", "text"),
        )
        documents = Documents(self.files, self.read, wanted)
        schema = documents.schema() if output_format.to in WITH_SCHEMA else None
        return documents, output_format._replace(id_name=documents.id_name, schema=schema)


def with_fields(items: Sequence[TaggedItem], records: Sequence[Record]) -> list[TaggedItem]:
    return [
        item._replace(fields=record.fields, id=record.id)
        for item, record in zip(items, records, strict=True)
    ]
