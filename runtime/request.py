"""What one `tag` command was asked to do."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from entitype.formats.documents.file import Wanted
from entitype.formats.documents.inputs import Documents
from entitype.formats.documents.records import Record
from entitype.formats.labelled.options import ReadOptions
from entitype.formats.output.form import WITH_SCHEMA, Form
from entitype.formats.results import Item, Tagging


class Request(NamedTuple):
    files: Sequence[Path]
    read: ReadOptions
    tagging: Tagging
    form: Form

    def open(self) -> tuple[Documents, Form]:
        """The inputs, and the output's form with what they add to it."""
        form = self.form
        wanted = Wanted(
            form.reserves,
            as_arrow=form.to == "parquet",
            paragraphs=self.tagging.join_lines,
            ranked=form.ranked,
            streams=form.to in ("jsonl", "text"),
        )
        documents = Documents(self.files, self.read, wanted)
        schema = documents.schema() if form.to in WITH_SCHEMA else None
        return documents, form._replace(id_name=documents.id_name, schema=schema)


def with_fields(items: Sequence[Item], records: Sequence[Record]) -> list[Item]:
    return [
        item._replace(fields=record.fields, id=record.id)
        for item, record in zip(items, records, strict=True)
    ]
