"""The scores in a tagger's metrics, and what they are called."""

from collections.abc import Mapping
from typing import Any

SCORE_NAMES = {
    "dev": "dev F1",
    "agreement": "agreement F1",
    "test": "test F1",
    "test_agreement": "test agreement F1",
}
_AUTOMATIC = {"dev": "agreement", "test": "test_agreement"}


def score_key(role: str, is_automatic: bool) -> str:
    """Name a score. One on automatic labels has its own name, as they share a tagger's errors."""
    return _AUTOMATIC[role] if is_automatic else role


def dev_key(metrics: Mapping[str, Any]) -> str:
    """Return the key of the score that chose the best epoch."""
    return score_key("dev", "dev" not in metrics)


def named_scores(metrics: Mapping[str, Any]) -> dict[str, float]:
    return {name: metrics[key]["f1"] for key, name in SCORE_NAMES.items() if key in metrics}


def old_types_summary(metrics: Mapping[str, Any]) -> str:
    """Describe what changed since the tagger that this one started from, if there was one."""
    if not (old := metrics.get("old_types")):
        return ""
    counts = old["entities"]
    agreement = (
        f"agree by {old['agreement']:.2f} F1 on the given text, where {counts['both']:,} of "
        f"{counts['before']:,} old entities stay"
        if old["agreement"] is not None
        else "agree that the given text has none, so give --test some earlier text to learn more"
    )
    return "".join(
        [
            f"Old types: the two taggers {agreement}.",
            " Their weights are unchanged." * old["fixed"],
            *(
                f" Their {SCORE_NAMES[key]} went from {before:.2f} to {after:.2f}."
                for key, (before, after) in old["before_and_after"].items()
            ),
        ]
    )
