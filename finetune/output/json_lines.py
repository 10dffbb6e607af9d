"""One JSON value on one line."""

from typing import Any

import orjson


def json_line(value: Any) -> str:
    """Unicode's own line breaks are escaped, since many programs split lines at them too."""
    line = orjson.dumps(value).decode()
    for character in "\x85\u2028\u2029":
        line = line.replace(character, f"\\u{ord(character):04x}")
    return f"{line}\n"


def rounded(probability: float) -> float:
    return float(f"{probability:.6g}")
