"""The tagger that training starts from: its architecture, its types and its training text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.names.list_files import ListFile
from entitype.common.progress import note, warn
from entitype.common.settings import differences, merge
from entitype.finetune.settings import FeatureSpec, TaggerSettings
from entitype.finetune.tagger.locating import TAGGER, EncoderFiles, ExportedFiles, find_model
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.learned_text import LearnedFile
from entitype.finetune.training.missing_labels import (
    check_supply,
    types_in,
    unmarked_types,
    with_missing_labels,
)
from entitype.finetune.training.parts import DataPart
from entitype.formats.sentences import Sentence

_ARCHITECTURE = {"model", "features", "trees", "parser", "parser_units", "inputs", "network"}
# These settings affect only training, so they may differ from the base tagger's.
_MAY_CHANGE = ("dropout", "learning_rate", "heads_share")


def find_base_tagger(name: str) -> Path | EncoderFiles:
    if isinstance(found := find_model(name), Path | EncoderFiles):
        return found
    if isinstance(found, ListFile):
        raise InputError(f"{name} is a list, and cannot learn. Add it to --features.")
    if isinstance(found, ExportedFiles):
        raise InputError(
            f"{name} is exported, and cannot learn. Give the tagger that it came from."
        )
    raise InputError(
        f"{name} is a token classifier, and --start-from needs a tagger or an encoder of entitype. "
        f"Make one with `entitype distill {name}`, or use --features hf:{name}."
    )


@dataclass(frozen=True)
class BaseTagger:
    """`architecture` holds the settings that a tagger which starts from this one must keep."""

    name: str
    tagger: TaggerParts
    architecture: dict[str, Any]
    fingerprint: str
    config: dict[str, Any]

    @classmethod
    def open(cls, name: str, device: torch.device) -> "BaseTagger":
        folder = find_base_tagger(name)
        assert isinstance(folder, Path)  # an encoder has become a feature
        tagger, config = TaggerParts.load(folder, device), TAGGER.read(folder)
        architecture = tagger.settings.model_dump(mode="json", include=_ARCHITECTURE)
        architecture["features"] = config["settings"]["features"]
        return cls(name, tagger, architecture, fingerprint(config), config)

    @property
    def specs(self) -> list[FeatureSpec]:
        """The base tagger's features, with the copies in its folder as their sources."""
        return self.tagger.network.stack.specs

    @property
    def types(self) -> list[str]:
        return self.tagger.vocabulary.types

    @property
    def learned_files(self) -> list[LearnedFile]:
        """The files that it was trained on. Taggers before format version 3 list none."""
        return list(map(LearnedFile.from_json, self.config.get("learned_files", [])))

    def merged_settings(self, given: TaggerSettings) -> TaggerSettings:
        values = merge(self.architecture, given.model_dump(mode="json", exclude_unset=True))
        changed = differences(self.architecture, {key: values[key] for key in self.architecture})
        if refused := [one for one in changed if not one.split()[0].endswith(_MAY_CHANGE)]:
            raise InputError(
                f"A tagger that starts from {self.name} keeps its model and features. "
                f"Do not change {', '.join(refused)}, or train without --start-from."
            )
        if "features" in given.model_fields_set and any(s.argument for s in given.feature_specs):
            note(
                f"The features come from the copies in {self.name}, even if their sources changed."
            )
        return TaggerSettings(**values)

    def may_have_learned(self, file: Sequence[Sentence]) -> set[int]:
        """Return the indices of sentences that match its checksums or have only words it knows."""
        words = self.tagger.vocabulary.words
        numbers = {n for n, s in enumerate(file) if all(token in words for token in s.tokens)}
        for learned in self.learned_files:
            numbers.update(at + n for at in learned.find(file) for n in range(learned.run))
        return numbers

    def with_supplied_labels(
        self, files: dict[str, DataPart], supply: Sequence[str]
    ) -> dict[str, DataPart]:
        """Add the base tagger's predictions for the types that each file leaves unlabelled."""
        check_supply(supply, self.types, self.name)

        def unmarked(file: Sequence[Sentence]) -> frozenset[str]:
            as_before = (one.unmarked for one in self.learned_files if one.is_in(file))
            return unmarked_types(file, set(self.types), set(supply).union(*as_before))

        new_types = types_in(files["train"].file) - set(self.types)
        if (dev := files.get("dev")) and (missing_types := new_types - types_in(dev.file)):
            warn(
                f"{dev.name} labels no {', '.join(sorted(missing_types))}, so it may choose an "
                "epoch before that is learned. Label it there, or leave out --dev."
            )
        roles, find = (role for role in ("train", "dev") if role in files), self.tagger.find
        return files | {r: with_missing_labels(files[r], unmarked, self.name, find) for r in roles}

    def frozen_types(self, train: DataPart) -> frozenset[str]:
        """Return the types that no training file labels, whose layers stay frozen.

        That requires all the first network's types to be among them. Otherwise nothing is frozen.
        """
        unmarked = frozenset.intersection(*set(train.supplied))
        return unmarked if unmarked >= set(self.tagger.vocabulary.first_types) else frozenset()
