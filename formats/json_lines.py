"""One JSON value on one line."""

import json
from base64 import b64encode
from datetime import timedelta
from decimal import Decimal
from typing import Any

import orjson


def json_text(value: Any) -> str:
    """Compact JSON. Unicode line separators are escaped, as many programs split lines at them."""
    try:
        text = orjson.dumps(value, value_as_text, orjson.OPT_PASSTHROUGH_DATETIME).decode()
    except orjson.JSONEncodeError:  # an integer beyond 64 bits
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=value_as_text)
    for character in "\x85\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text


def json_line(value: Any) -> str:
    return f"{json_text(value)}\n"


def value_as_text(value: Any) -> str:
    """Any value as text: times in ISO 8601, bytes in base64, lists and objects in JSON."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, list | dict | bool):
        return json_text(value)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, timedelta):
        return _duration(value)
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def _duration(value: timedelta) -> str:
    size = abs(value)
    minutes, seconds = divmod(size.seconds, 60)
    fraction = f".{size.microseconds:06}{getattr(size, 'nanoseconds', 0):03}".rstrip("0").rstrip(
        "."
    )
    return (
        f"{'-' * (size != value)}P{size.days}DT{minutes // 60}H{minutes % 60}M{seconds}{fraction}S"
    )


def rounded(probability: float) -> float:
    return float(f"{probability:.6g}")
