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
from entitype.finetune.models.network import Network
from entitype.finetune.parsing.spacy_parser import SpacyParser
from entitype.finetune.parsing.syntax import Syntax
from entitype.finetune.segmenter import Segmenter
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.storage import TAGGER, TaggerParts
from entitype.finetune.training import defaults as run_defaults
from entitype.finetune.training.checkpoint import CHECKPOINT_FILE, Checkpoint
from entitype.finetune.training.defaults import Defaults
from entitype.finetune.training.origin import Origin
from entitype.finetune.training.parts import Part, choose_parts

PARSER_FOLDER, REFIT_FOLDER = ".parser", ".refit"
CHECKPOINTS = tuple(
    str(Path(folder, CHECKPOINT_FILE))
    for folder in ("", PARSER_FOLDER, REFIT_FOLDER, f"{REFIT_FOLDER}{PARSER_FOLDER}")
)


@dataclass(frozen=True)
class Plan:
    """An untrained tagger with its data. `key` is a fingerprint of all that decides its epochs."""

    tagger: TaggerParts
    parts: dict[str, Part]
    defaults: Defaults
    origin: Origin | None
    key: str

    @classmethod
    def of(
        cls,
        given: TaggerSettings,
        defaults: Defaults,
        files: Mapping[str, Part],
        origin: Origin | None,
    ) -> "Plan":
        settings = run_defaults.under(defaults, given)
        parts = choose_parts(files, settings, origin.may_have_learned if origin else None)
        if settings.spacy_pipeline:
            spacy = SpacyParser(settings.spacy_pipeline)
            filler = Syntax({"pos", "heads", "relations"}, "given", settings.seed, spacy)
            parts |= {role: parts[role].changed(filler.for_training) for role in ("train", "dev")}
        tagger = _untrained(settings, parts["train"], origin)
        key = fingerprint(
            run_defaults.departures(settings, defaults),
            [spec.name for spec in settings.feature_specs],
            [feature.fingerprint for feature in tagger.network.stack.features],
            [parts[role].fingerprint for role in ("train", "dev")],
            *([origin.fingerprint] if origin else []),
        )
        return cls(tagger, parts, defaults, origin, key)

    @property
    def holds_out(self) -> bool:
        return self.parts["dev"].paths is self.parts["train"].paths

    @property
    def flattery(self) -> dict[str, bool]:
        """Why the held-out sentences may be too easy, as entries of the metrics."""
        origin, dev = self.origin, self.parts["dev"].sentences
        reasons = {
            "dev_shares_documents": self.tagger.settings.held_out == "sentences",
            "dev_seen_before": origin and any(map(origin.may_have_learned, dev)),
        }
        return {name: True for name, holds in reasons.items() if holds and self.holds_out}

    @property
    def refits(self) -> bool:
        """A sample of a chosen size keeps that size."""
        settings = self.tagger.settings
        return self.holds_out and settings.refit and not settings.sentences

    @property
    def whole_key(self) -> str:
        test = "test" in self.parts and self.parts["test"].fingerprint
        return fingerprint(self.key, self.tagger.settings.epochs, test)

    def with_all_sentences(self) -> "Plan":
        """A fresh tagger, which also learns from the sentences that were held out."""
        train, dev = self.parts["train"], self.parts["dev"]
        whole = replace(train, chosen=np.union1d(train.chosen, dev.chosen))
        tagger = _untrained(self.tagger.settings, whole, self.origin)
        return replace(self, tagger=tagger, parts=self.parts | {"train": whole})


def _untrained(settings: TaggerSettings, train: Part, origin: Origin | None) -> TaggerParts:
    former = origin and origin.tagger
    vocabulary = Vocabulary.learn(train.sentences)
    if former:
        vocabulary = former.vocabulary + vocabulary
    torch.manual_seed(settings.seed)
    network = Network(settings, origin.specs if origin else settings.feature_specs, vocabulary)
    syntax = Syntax.build(settings, network, vocabulary)
    segmenter = former.segmenter if former else Segmenter.learn(train.file)
    tagger = TaggerParts(settings, vocabulary, network, syntax, segmenter)
    if origin:
        origin.hand_down(tagger)
    return tagger


def find_plan(
    given: TaggerSettings, files: Mapping[str, Part], origin: Origin | None, out: Path
) -> tuple[Plan, bool]:
    """The run that is asked for, and whether it has ended in `out`.

    One that has ended or begun there is looked for under the defaults that it began with.
    """
    today, plans = run_defaults.current_defaults(given, files["train"].file), dict[str, Plan]()

    def under(defaults: Defaults) -> Plan:
        if (name := fingerprint(defaults)) not in plans:
            plans[name] = Plan.of(given, defaults, files, origin)
        return plans[name]

    with suppress(InputError):  # none is there, or it is damaged
        config = TAGGER.verified(out)
        plan = under(run_defaults.from_record(config.get("defaults", {})))
        if plan.whole_key == config["fingerprint"]:
            return plan, True
    for _, checkpoint in begun(out):
        if (plan := under(checkpoint.defaults)).key == checkpoint.run:
            fresh = run_defaults.under(today, given).model_dump()
            if kept := differences(plan.tagger.settings.model_dump(), fresh):
                note(f"This run keeps the defaults that it began with: {', '.join(kept)}.")
            return plan, False
    return under(today), False


def begun(out: Path) -> Iterator[tuple[str, Checkpoint]]:
    return ((name, found) for name in CHECKPOINTS if (found := Checkpoint.peek(out / name)))
