"""The README.md of an encoder folder, in the form of a Hugging Face model card."""

from collections.abc import Iterator, Mapping
from typing import Any

from entitype.common.templates import template


def model_card(config: Mapping[str, Any]) -> str:
    """Describe an encoder from its config.json."""
    own, other = ("transformer", "model") if "transformer" in config else ("model", "transformer")
    settings = {own: config[own], **config["history"].get("settings", {}), other: None}
    return template(__file__, "card.md.jinja").render(config, settings=list(_dotted(settings)))


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value
