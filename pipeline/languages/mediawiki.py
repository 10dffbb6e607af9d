"""The words that MediaWiki itself knows in each language, and the script that lists them.

A line of the file is a language's code and then, between tabs, fields such as `6=Datei|Bild`. A
field's key is a namespace's number, `redirect`, `switches`, or `fallback` for the languages whose
words it also accepts. README.md has the commands that make it.
"""

import re
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

_FILE = Path(__file__).with_suffix(".tsv")
_NAMESPACES = (
    "MEDIA SPECIAL MAIN TALK USER USER_TALK PROJECT PROJECT_TALK FILE FILE_TALK MEDIAWIKI "
    "MEDIAWIKI_TALK TEMPLATE TEMPLATE_TALK HELP HELP_TALK CATEGORY CATEGORY_TALK"
)
_NUMBERS = {f"NS_{name}": str(number) for number, name in enumerate(_NAMESPACES.split(), -2)}
_STRING = re.compile(r"""'((?:[^'\\]|\\.)*)'|"([^"]*)\"""")
_COMMENT = re.compile(r"(?:^|(?<=,))\s*(?:#|//|/?\*).*")


def mediawiki_words(language: str) -> dict[str, Any]:
    """Return MediaWiki's words as part of a language's table. English ones work on every wiki."""
    own = _fields(language) or _fields(language.partition("-")[0])
    words: defaultdict[str, list[str]] = defaultdict(list)
    for fields in (*map(_fields, ["en", *own.get("fallback", [])]), own):
        for key, values in fields.items():
            words[key] += values
    return {
        "redirect": words["redirect"],
        "switches": words["switches"],
        "namespaces": {number: words[number] for number in _NUMBERS.values() if words[number]},
    }


def _fields(language: str) -> dict[str, list[str]]:
    fields = (field.partition("=") for field in _lines().get(language, "").split("\t") if field)
    return {key: values.split("|") for key, _, values in fields}


@cache
def _lines() -> dict[str, str]:
    lines = _FILE.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    return dict(line.split("\t", 1) for line in lines if not line.startswith("#"))


def read_messages(php: str) -> dict[str, list[str]]:
    """Parse one `Messages*.php`, in which each entry of an array is on its own line."""
    fields: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in re.findall(r"^\$(\w+) = (.*?);$", php, re.M | re.S):
        for line in (_COMMENT.sub("", line) for line in value.split("\n")):
            strings = [(one or other).replace("\\'", "'") for one, other in _STRING.findall(line)]
            if name == "fallback" and strings:
                fields[name] += strings[0].replace(" ", "").split(",")
            elif name.startswith("namespace") and (found := re.search(r"\bNS_\w+", line)):
                # A name with $1 holds the wiki's own name, and is in the dump's header.
                names = (one for one in strings if one not in ("", "male", "female"))
                fields[_NUMBERS[found[0]]] += (one for one in names if "$" not in one)
            elif name == "magicWords" and strings[:1] == ["redirect"]:
                fields["redirect"] += (one[1:].lower() for one in strings if one[0] in "#＃")
            elif name == "magicWords":
                # Those that must be in capitals need no list, and `__index__` is no switch.
                any_case = re.search(r"\[\s*'?0", line)
                switches = (one[2:-2] for one in strings if one[:2] == one[-2:] == "__")
                fields["switches"] += (one for one in switches if any_case or not one.isascii())
    return {key: list(dict.fromkeys(values)) for key, values in fields.items() if values}


def main(installation: Path) -> None:
    defines = (installation / "includes/Defines.php").read_text(encoding="utf-8")
    (version,) = re.findall(r"'MW_VERSION', '(.*?)'", defines)
    lines = [f"# Names from MediaWiki {version}, listed by mediawiki.py. Do not edit."]
    files = {
        path.stem.removeprefix("Messages").lower().replace("_", "-"): read_messages(
            path.read_text(encoding="utf-8")
        )
        for path in sorted(installation.glob("languages/messages/Messages*.php"))
    }
    for code, fields in files.items():
        english = {} if code == "en" else files["en"]
        own = {key: [v for v in fields[key] if v not in english.get(key, ())] for key in fields}
        if parts := [f"{key}={'|'.join(values)}" for key, values in own.items() if values]:
            lines.append("\t".join([code, *parts]))
    _FILE.write_text("\n".join([*lines, ""]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
