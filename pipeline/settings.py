"""The settings of `entitype corpus build`, and the phases that it runs."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from pydantic import Field

from entitype.common.masking import MaskingRates
from entitype.common.records.options import RecordOptions
from entitype.common.settings import Settings, load_settings
from entitype.common.text import Encoding
from entitype.pipeline.mentions.settings import MentionSettings

TRAIN_TOKENIZER = "train"
RUNNING_SETTINGS = {"workers", "scratch"}  # may differ from one task or run to the next


class Phase(NamedTuple):
    """The steps that one job of a batch scheduler runs. A parallel phase can be a job array.

    If an optional phase is skipped, the last phase does its work.
    """

    name: str
    parallel: bool
    optional: bool = False


PHASES = (
    Phase("plan", parallel=False),
    Phase("extract", parallel=True),
    Phase("catalog", parallel=False),
    Phase("annotate", parallel=True),
    Phase("gather", parallel=False, optional=True),
    Phase("count", parallel=True, optional=True),
    Phase("finish", parallel=False),
)


class ValidationSettings(Settings):
    """The share of articles that is held out.

    It is at most `max_articles`, and at least one unless the corpus has only one.
    """

    share: float = Field(0.02, gt=0, le=0.5)
    max_articles: int = Field(2000, ge=1)


class CorpusSettings(Settings):
    dumps: tuple[str, ...] = ()  # or plain documents
    encoding: Encoding | None = None  # of documents and type tables that are not in Unicode
    text_field: str | None = Field(None, min_length=1)  # of documents in a table
    language: str | None = None
    namespaces: tuple[int | str, ...] = Field((0,), min_length=1)  # those that hold articles
    keep_whole_pages: bool = False  # of a dump that is cut short

    # Sources of types, the most reliable first
    types: tuple[str, ...] = ()
    name_field: str | None = Field(None, min_length=1)  # of those tables
    type_field: str | None = Field(None, min_length=1)
    wikidata: str | None = None
    dump_types: bool = True

    tokenizer: str = Field("google-bert/bert-base-cased", min_length=1)
    vocabulary_size: int = Field(16_000, ge=100)
    vocabulary_articles: int = Field(5000, ge=1)  # the sample that a vocabulary is trained on

    max_pieces: int = Field(512, ge=8)
    mentions: MentionSettings = MentionSettings()
    masking: MaskingRates = MaskingRates()
    validation: ValidationSettings = ValidationSettings()
    seed: int = Field(0, ge=0, lt=1 << 63)

    # None of these changes the rows.
    workers: int | None = Field(None, ge=1)  # by default, one for each processor
    split_bytes: int | None = Field(None, ge=1024)
    scratch: str | None = None  # a node's own disk; by default its temporary folder

    @property
    def read(self) -> RecordOptions:
        fields = {"text": self.text_field, "name": self.name_field, "type": self.type_field}
        columns = {role: field for role, field in fields.items() if field}
        return RecordOptions(encoding=self.encoding, columns=columns)


def load(
    config: str | None = None, overrides: Iterable[str] = (), flags: Mapping[str, Any] | None = None
) -> CorpusSettings:
    return load_settings(CorpusSettings, config=config, overrides=overrides, flags=flags)
