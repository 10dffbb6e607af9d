"""Catastrophic forgetting: refusing training that would cause it, and measuring it afterwards."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from entitype.common.errors import InputError
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.tagger.scores import score_key
from entitype.finetune.tagger.storage import TaggerParts
from entitype.finetune.training.base_tagger import BaseTagger
from entitype.finetune.training.missing_labels import non_overlapping, types_in
from entitype.finetune.training.parts import DataPart
from entitype.formats.evaluation import score
from entitype.formats.sentences import Sentence, Span
from entitype.runtime.features.numbering import zero_digits

_LEAST_SHARED_VOCABULARY = 0.95


def refuse_to_forget(base: BaseTagger, train: DataPart, settings: TaggerSettings) -> None:
    """Refuse to train old types on new text alone. Even similar text makes them forget the old."""
    frozen, earlier = base.frozen_types(train), base.learned_files
    changing = set(base.types) - frozen
    if settings.allow_forgetting or not changing:
        return
    needed = [file for file in earlier if not frozen or file.types & changing]
    if needed and all(file.is_in(train.file) for file in needed):
        return
    # Checksums miss shuffled sentences, and a tagger before format version 3 has none.
    if not frozen and changing <= types_in(train.file) and _has_its_words(base, train.file):
        return
    names = " + ".join(dict.fromkeys(file.name for file in needed))
    raise InputError(
        f"{train.name} would change how {base.name} finds {', '.join(sorted(changing))}, and it "
        "would forget its earlier text. Add the files that it was trained on to --train "
        f"({names or base.config['data']['train']['file']}). A file that labels only new types "
        "needs none of them. If the earlier kind of text no longer matters, add --allow-forgetting."
    )


def _has_its_words(base: BaseTagger, file: Sequence[Sentence]) -> bool:
    known = {zero_digits(word).lower() for word in base.tagger.vocabulary.words}
    given = {zero_digits(token).lower() for sentence in file for token in sentence.tokens}
    return len(known & given) > _LEAST_SHARED_VOCABULARY * len(known)


def changes_to_old_types(
    base: BaseTagger, tagger: TaggerParts, parts: Mapping[str, DataPart]
) -> dict[str, Any]:
    """Measure how well the taggers agree on the old types, and their F1 where a file has labels.

    An old entity that the user has given a new type is meant to change, and does not count.
    """
    old, changes = set(base.types), dict[str, Any]()
    wanted, found = list[Sentence](), list[list[Span]]()
    for role, part in parts.items():
        if role == "dev" and part.paths is parts["train"].paths:
            continue
        before, after = (_only(old, one.find(part.file)) for one in (base.tagger, tagger))
        for sentence, earlier, later in zip(part.file, before, after, strict=True):
            new = [span for span in sentence.entities if span.type not in old]
            wanted.append(replace(sentence, entities=non_overlapping(earlier, new)))
            found.append(non_overlapping(later, new))
        labelled = old.intersection(types_in(part.file)).difference(*set(part.supplied))
        if role != "train" and labelled:
            own = _only(labelled, [sentence.entities for sentence in part.file])
            gold = [replace(s, entities=spans) for s, spans in zip(part.file, own, strict=True)]
            scores = [score(gold, _only(labelled, spans)).f1 for spans in (before, after)]
            changes[score_key(role, part.is_automatic)] = scores
    agreement = score(wanted, found)
    return {
        "fixed": bool(base.frozen_types(parts["train"])),
        "entities": {
            "before": agreement.gold,
            "after": agreement.predicted,
            "both": agreement.correct,
        },
        "agreement": agreement.f1 if agreement.gold or agreement.predicted else None,
        "before_and_after": changes,
    }


def _only(types: Set[str], entities: Sequence[Sequence[Span]]) -> list[list[Span]]:
    return [[span for span in spans if span.type in types] for spans in entities]
