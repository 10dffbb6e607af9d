"""The defaults that a run began with, which it keeps even if a later release changes them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from entitype.common.settings import check_settings, merge
from entitype.finetune.settings import TaggerSettings
from entitype.finetune.training.small_data_defaults import fine_tuning_defaults, small_data_defaults
from entitype.formats.sentences import Sentence

# These may change without invalidating a checkpoint. Pretrained models are compared by content.
_MAY_CHANGE_ON_RESUME = {"epochs", "device", "features", "read", "start_from", "allow_forgetting"}

Defaults = Mapping[str, Any]


def current_defaults(
    given: TaggerSettings, train: Sequence[Sentence], *, tunes_heads: bool = False
) -> Defaults:
    """Return this release's defaults. `model` is left out, so that it is always compared."""
    left_out = {"model", "features", "device", "read", "start_from", "supply", "allow_forgetting"}
    size = sum(bool(sentence.tokens) for sentence in train)
    size = min(size, given.sentences or size)
    by_size = small_data_defaults(size, is_pretrained=bool(given.sources))
    if tunes_heads:
        by_size = merge(by_size, fine_tuning_defaults(size))
    return merge(TaggerSettings().model_dump(mode="json", exclude=left_out), by_size)


def to_record(defaults: Defaults) -> dict[str, Any]:
    """Return how the defaults differ from the first release's. This is what gets stored."""
    return _changed(defaults, from_record({}))


def from_record(record: Mapping[str, Any]) -> Defaults:
    return merge(json.loads(Path(__file__).with_name("first_defaults.json").read_bytes()), record)


def over_defaults(defaults: Defaults, settings: TaggerSettings) -> TaggerSettings:
    """Return the defaults, overridden by the settings that the user gave."""
    return check_settings(TaggerSettings, merge(defaults, settings.model_dump(exclude_unset=True)))


def non_default_settings(settings: TaggerSettings, defaults: Defaults) -> dict[str, Any]:
    """Return the non-default settings that affect the result.

    Omitting defaults means that adding a setting in a later release changes no run's key.
    """
    usual = check_settings(TaggerSettings, {"model": "bilstm-crf", **defaults})
    return _changed(
        *(one.model_dump(mode="json", exclude=_MAY_CHANGE_ON_RESUME) for one in (settings, usual))
    )


def _changed(values: Mapping[str, Any], usual: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _changed(value, usual.get(key, {})) if isinstance(value, Mapping) else value
        for key, value in values.items()
        if key not in usual or value != usual[key]
    }
