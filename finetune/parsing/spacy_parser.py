"""Trees and parts of speech from a spaCy pipeline, for corpora that have none."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from entitype.common.errors import InputError
from entitype.common.manifest import Format
from entitype.common.progress import progress
from entitype.formats.sentences import Sentence

if TYPE_CHECKING:
    from spacy.language import Language

PIPELINE = Format("spacy-pipeline", version=1, made_by="entitype train")


class SpacyParser:
    """Loads a spaCy pipeline when a sentence first needs it.

    A tagger stores only the name of an installed pipeline, but a copy of one that is a folder.
    """

    def __init__(self, name: str) -> None:
        self.name = name

    def parse(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        pipeline = self._pipeline
        from spacy.tokens import Doc

        documents = (
            Doc(pipeline.vocab, s.tokens, sent_starts=[n == 0 for n in range(len(s.tokens))])
            for s in sentences
        )
        parsed = []
        with progress("Parsing", len(sentences)) as advance:
            for sentence, words in zip(sentences, pipeline.pipe(documents), strict=True):
                parsed.append(
                    replace(
                        sentence,
                        pos=[word.pos_ or word.tag_ for word in words],
                        heads=[0 if word.head.i == word.i else word.head.i + 1 for word in words],
                        relations=[word.dep_ for word in words],
                    )
                )
                advance()
        return parsed

    def export(self, folder: Path) -> None:
        if Path(self.name).is_dir():
            shutil.copytree(self.name, folder, ignore=shutil.ignore_patterns("ner", ".*"))
            PIPELINE.write(folder, {})

    @cached_property
    def _pipeline(self) -> "Language":
        if not find_spec("spacy"):
            raise InputError(f"The parser {self.name} needs spaCy. Install entitype[spacy].")
        import spacy

        # spaCy would import any installed package by this name, pipeline or not.
        installed = self.name in spacy.util.get_installed_models()
        if not installed and not (Path(self.name) / "config.cfg").is_file():
            raise InputError(
                f"There is no spaCy pipeline {self.name}. "
                f"Install it with `python -m spacy download {self.name}`."
            )
        pipeline = spacy.load(self.name if installed else Path(self.name), exclude=["ner"])
        if not pipeline.has_pipe("parser"):
            raise InputError(f"The spaCy pipeline {self.name} has no parser. Choose another.")
        return pipeline
