"""What a training run is made of, and which run an output folder holds."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from entitype.common.errors import InputError
from entitype.common.files import fingerprint
from entitype.common.progress import note
from entitype.common.settings import differences
from entitype.finetune.features.vocabulary import Vocabulary
from entitype.finetune.models.network import TaggerNetwork
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.parsing.syntax import build_syntax
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.locating import TAGGER
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training import defaults as run_defaults
from entitype.finetune.training.base_tagger import BaseTagger
from entitype.finetune.training.checkpoint import CHECKPOINT_FILE, Checkpoint
from entitype.finetune.training.defaults import Defaults
from entitype.finetune.training.parts import DataPart, choose_parts
from entitype.finetune.training.weight_transfer import transfer_weights
from entitype.formats.segmenter import Segmenter
from entitype.runtime.parsing.syntax import Syntax

PARSER_FOLDER, REFIT_FOLDER = ".parser", ".refit"
CHECKPOINTS = tuple(
    str(Path(folder, CHECKPOINT_FILE))
    for folder in ("", PARSER_FOLDER, REFIT_FOLDER, f"{REFIT_FOLDER}{PARSER_FOLDER}")
)


@dataclass(frozen=True)
class Plan:
    """An untrained tagger with its data. `key` is a fingerprint of all that affects training.

    `seen` holds the indices of the training sentences that the `base_tagger` may have learned.
    """

    tagger: TaggerParts
    parts: dict[str, DataPart]
    defaults: Defaults
    base_tagger: BaseTagger | None
    seen: set[int]
    key: str

    @classmethod
    def of(
        cls,
        given: TaggerSettings,
        defaults: Defaults,
        files: Mapping[str, DataPart],
        base_tagger: BaseTagger | None,
    ) -> "Plan":
        settings = run_defaults.over_defaults(defaults, given)
        seen = base_tagger.may_have_learned(files["train"].file) if base_tagger else None
        parts = choose_parts(files, settings, seen)
        if settings.spacy_pipeline:
            spacy = SpacyParser(settings.spacy_pipeline)
            filler = Syntax({"pos", "heads", "relations"}, "given", settings.seed, spacy)
            parts |= {role: parts[role].changed(filler.for_training) for role in ("train", "dev")}
        tagger = _untrained(settings, parts["train"], base_tagger)
        key = fingerprint(
            run_defaults.non_default_settings(settings, defaults),
            [spec.name for spec in settings.feature_specs],
            [feature.fingerprint for feature in tagger.network.stack.features],
            [parts[role].fingerprint for role in ("train", "dev")],
            *([base_tagger.fingerprint] if base_tagger else []),
            *tagger.vocabulary.added,
        )
        return cls(tagger, parts, defaults, base_tagger, seen or set(), key)

    @property
    def frozen_types(self) -> frozenset[str]:
        """The base tagger's types whose layers are frozen. Empty if the whole tagger learns."""
        return (
            self.base_tagger.frozen_types(self.parts["train"]) if self.base_tagger else frozenset()
        )

    @property
    def holds_out(self) -> bool:
        return self.parts["dev"].paths is self.parts["train"].paths

    @property
    def leakage(self) -> dict[str, bool]:
        """Why the held-out sentences may be too easy, as entries of the metrics."""
        learns_anew = self.base_tagger and self.frozen_types == set(self.base_tagger.types)
        is_seen = not self.seen.isdisjoint(self.parts["dev"].chosen.tolist())
        reasons = {
            "dev_shares_documents": self.tagger.settings.held_out == "sentences",
            "dev_seen_before": is_seen and not learns_anew,
        }
        return {name: True for name, holds in reasons.items() if holds and self.holds_out}

    @property
    def refits(self) -> bool:
        """Whether to retrain with the held-out sentences. A sample of a set size never is."""
        settings = self.tagger.settings
        return self.holds_out and settings.refit and not settings.sentences

    @property
    def whole_key(self) -> str:
        parts = self.parts
        test = "test" in parts and parts["test"].fingerprint
        automatic = [role for role in ("dev", "test") if role in parts and parts[role].is_automatic]
        return fingerprint(self.key, self.tagger.settings.epochs, test, *automatic)

    def with_all_sentences(self) -> "Plan":
        """Return a plan for a new tagger, which also trains on the held-out sentences."""
        train, dev = self.parts["train"], self.parts["dev"]
        whole = replace(train, chosen=np.union1d(train.chosen, dev.chosen))
        tagger = _untrained(self.tagger.settings, whole, self.base_tagger)
        return replace(self, tagger=tagger, parts=self.parts | {"train": whole})


def _untrained(
    settings: TaggerSettings, train: DataPart, base_tagger: BaseTagger | None
) -> TaggerParts:
    former = base_tagger and base_tagger.tagger
    vocabulary = _vocabulary(settings, train, base_tagger)
    torch.manual_seed(settings.seed)
    network = TaggerNetwork(
        settings, base_tagger.specs if base_tagger else settings.feature_specs, vocabulary
    )
    syntax = build_syntax(settings, network, vocabulary)
    segmenter = former.segmenter if former else Segmenter.learn(train.originals or train.file)
    tagger = TaggerParts(settings, vocabulary, network, syntax, segmenter)
    if base_tagger:
        transfer_weights(tagger, base_tagger.tagger)
        if frozen := base_tagger.frozen_types(train):
            network.freeze(frozen)
    return tagger


def _vocabulary(
    settings: TaggerSettings, train: DataPart, base_tagger: BaseTagger | None
) -> Vocabulary:
    own = Vocabulary.learn(train.originals or train.sentences)
    if not base_tagger:
        own = replace(own, types=sorted({*own.types, *settings.inputs.descriptions}))
        return own.pruned(settings)
    former = base_tagger.tagger.vocabulary.pruned(settings)
    whole = (former + own).pruned(settings)
    if not base_tagger.frozen_types(train):
        return whole
    new_types = whole.types[len(former.types) :]
    added = [*former.added, new_types] if new_types else former.added
    return replace(whole, pos=former.pos, relations=former.relations, added=added)


def find_plan(
    given: TaggerSettings, files: Mapping[str, DataPart], base_tagger: BaseTagger | None, out: Path
) -> tuple[Plan, bool]:
    """Return the plan of the requested run, and whether `out` already holds its result.

    A run that has begun or finished in `out` keeps the defaults that it began with.
    """
    train, plans = files["train"], dict[str, Plan]()
    tunes_heads = given.inputs.encoder_heads and not (
        base_tagger and base_tagger.frozen_types(train)
    )
    today = run_defaults.current_defaults(given, train.file, tunes_heads=tunes_heads)

    def under(defaults: Defaults) -> Plan:
        if (name := fingerprint(defaults)) not in plans:
            plans[name] = Plan.of(given, defaults, files, base_tagger)
        return plans[name]

    with suppress(InputError):  # there is no tagger, or it is damaged
        config = TAGGER.verified(out)
        plan = under(run_defaults.from_record(config.get("defaults", {})))
        if plan.whole_key == config["fingerprint"]:
            return plan, True
    for _, checkpoint in find_checkpoints(out):
        if (plan := under(checkpoint.defaults)).key == checkpoint.run:
            fresh = run_defaults.over_defaults(today, given).model_dump()
            if kept := differences(plan.tagger.settings.model_dump(), fresh):
                note(f"This run keeps the defaults that it began with: {', '.join(kept)}.")
            return plan, False
    return under(today), False


def find_checkpoints(out: Path) -> Iterator[tuple[str, Checkpoint]]:
    return ((name, found) for name in CHECKPOINTS if (found := Checkpoint.peek(out / name)))
