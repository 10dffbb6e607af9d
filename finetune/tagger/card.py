"""The model card in a tagger's folder."""

import json
from collections.abc import Iterator, Mapping, Set
from typing import Any

from entitype.common.templates import template
from entitype.finetune.tagger.contents import folder_contents
from entitype.finetune.tagger.scores import SCORE_NAMES, old_types_summary

LEAKAGE_WARNINGS = {
    "dev_shares_documents": (
        "The dev sentences come from the training documents, so their F1 may be far above that on "
        "new text. Train with --dev, or with --set held_out=documents, for a fair score."
    ),
    "dev_seen_before": (
        "The tagger that this one started from may have learned the dev sentences, so their F1 may "
        "be far above that on new text. Train with --dev for a fair score."
    ),
}

# A dev set with a wider interval than this, in points of F1, cannot tell epochs apart.
_WIDEST_RELIABLE_INTERVAL = 10


def model_card(config: Mapping[str, Any], metrics: Mapping[str, Any], needs: Set[str]) -> str:
    settings = config["settings"]
    return template(__file__, "card.md.jinja").render(
        config=config,
        code=as_code,
        codes=lambda names: ", ".join(map(as_code, names)),
        metrics=metrics,
        caveats=score_caveats(metrics),
        score_names={key: name for key, name in SCORE_NAMES.items() if key in metrics},
        old_types=old_types_summary(metrics),
        contents=folder_contents(config, as_code),
        needs=sorted(needs),
        settings=json.dumps(settings, indent=2),
        has_encoder=any(spec.startswith("encoder:") for spec in settings["features"]),
    )


def score_caveats(metrics: Mapping[str, Any]) -> Iterator[str]:
    """Yield a warning for each reason why the dev score may be unreliable."""
    if "dev" not in metrics:
        yield (
            "The epoch was chosen by agreement with automatic labels, which may be far above the "
            "F1 on true ones. Give --dev or --test a file that people labelled, to learn that F1."
        )
        return
    dev, (low, high) = metrics["dev"], metrics["f1_intervals"]["dev"]
    yield from (warning for reason, warning in LEAKAGE_WARNINGS.items() if metrics.get(reason))
    if metrics.get("still_improving"):
        yield (
            f"The dev F1 was still rising when the run ended, at epoch {len(metrics['epochs'])}. "
            "More --epochs may give a better tagger."
        )
    if high - low > _WIDEST_RELIABLE_INTERVAL:
        yield (
            f"The dev F1 of {dev['f1']:.1f} is uncertain: with {dev['gold']:,} entities, its 95% "
            f"interval runs from {low:.1f} to {high:.1f}. That is too little data to choose an "
            "epoch well, or to quote the score without its interval. A larger --dev narrows it."
        )


def as_code(text: str) -> str:
    """Format a user's text as Markdown code that cannot break out of a table cell."""
    return "`{}`".format(" ".join(text.split()).replace("`", "'").replace("|", r"\|"))
