"""A teacher's labels for unlabelled text, cached by batch so that a stopped run resumes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from entitype.common.cache import cache_folder, cached
from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.manifest import Format
from entitype.common.model_files import ModelFiles
from entitype.common.names.list_files import ListFile
from entitype.common.progress import progress
from entitype.common.records.options import RecordOptions
from entitype.common.tensors.devices import has_bfloat16, job_device
from entitype.finetune.api import Tagger, open_model
from entitype.finetune.export.cached import is_large
from entitype.finetune.models.soft_labels import SoftLabelled, soft_labelled
from entitype.finetune.tagger.locating import ExportedFiles, find_tagger, model_fingerprint
from entitype.formats.documents.records import in_batches
from entitype.formats.results import NameListOptions
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.decoding.bioes import Bioes, TagProbabilities

_FILE = "chances.npy"
_LABELS = Format("teacher-chances", version=1, made_by="entitype distill", checked=(_FILE,))


@dataclass(frozen=True)
class Teacher:
    tagger: Tagger
    fingerprint: str
    classifier_device: torch.device | None

    @classmethod
    def load(
        cls,
        name: str,
        device: str,
        find: Mapping[str, str] | None = None,
        read: RecordOptions | None = None,
    ) -> "Teacher":
        found = find_tagger(name, by_names=bool(find))
        names = NameListOptions.of(None, read)
        tagger = Tagger(
            open_model(found, find or {}, device, is_job=True, is_teacher=True, names=names)
        )
        if tagger.needs:
            raise InputError(
                f"{name} needs {', '.join(sorted(tagger.needs))} for each word, so it cannot label "
                "plain text. Give a teacher that was trained with a parser."
            )
        own = model_fingerprint(found)
        own = fingerprint(own, names) if isinstance(found, ListFile) else own
        if device == "auto" and not isinstance(found, ListFile | ExportedFiles) and is_large(found):
            own = fingerprint(own, "int8")
        own = fingerprint(own, list(find.items())) if find else own
        return cls(tagger, own, job_device(device) if isinstance(found, ModelFiles) else None)

    def split(self, texts: Iterable[str]) -> list[Sentence]:
        """Split texts into sentences. Each text is one document."""
        return [
            Sentence(tokens.texts, document=number)
            for number, text in enumerate(texts)
            for tokens in self.tagger.segmenter.split(text)
        ]

    def spans(self, sentences: Sequence[Sentence]) -> list[list[Span]]:
        return [[one.span for one in own] for own in self.tagger.predict(sentences)]

    def labelled(self, sentences: Sequence[Sentence]) -> list[SoftLabelled]:
        tags, done = Bioes(self.tagger.types), list[SoftLabelled]()
        with progress("Labelling", len(sentences)) as advance:
            for batch in in_batches(sentences):
                done += soft_labelled(batch, tags, self._probabilities(batch))
                advance(len(batch))
        return done

    def _probabilities(self, batch: Sequence[Sentence]) -> TagProbabilities:
        def fill(folder: Path) -> dict[str, Any]:
            with self._autocast():
                np.save(folder / _FILE, self.tagger.tag_probabilities(batch))
            return {}

        key = fingerprint(self.fingerprint, [(s.tokens, s.document) for s in batch])
        cached(folder := cache_folder() / "chances" / key, _LABELS, fill)
        found: TagProbabilities = np.load(folder / _FILE)
        return found

    def _autocast(self) -> AbstractContextManager[object]:
        """Run a classifier in bfloat16 where that is fast. It makes no difference to a student."""
        if not (device := self.classifier_device):
            return nullcontext()
        return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
