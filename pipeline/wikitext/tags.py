"""Comments, extension tags and HTML."""

import re
from collections.abc import Mapping
from typing import Any

from entitype.pipeline.wikitext.limits import MAX_SIGNS
from entitype.pipeline.wikitext.marks import FORMULA, GAP, escape, unindented
from entitype.pipeline.wikitext.unknown_tags import cut_unknown_tags

_BREAK = f"\n\n{GAP}"  # with the gap, a space after the tag does not indent the line
_COMMENT_END = re.compile("-->")
# The Translate extension's markers take a space with them, and its variables had an older form.
_TRANSLATION_UNIT = re.compile(r"(?<=>)<!--T:\w+-->\n|<!--T:\w+--> ")
_OLD_VARIABLE = re.compile(r"<(?:tvar\|[^<>]*+|/)>")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_SUPERSCRIPT = re.compile(r"<sup>(?:([-+−]?[0-9]{1,4}[-+−]?)|\[[^<>]*\])</sup>")
_HTML = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)(?:[\s/][^<>]*+)?>")
_CAPTIONED = re.compile(r"""class\s*=\s*["']?[^"'>]{0,80}(?:thumb|navbox|infobox|hatnote)""")


class Tags:
    def __init__(self, table: Mapping[str, Any]) -> None:
        tags = table["tags"]
        self._left_behind = opaque = {
            "nowiki": GAP,
            **dict.fromkeys(tags["cut"], GAP),
            **dict.fromkeys(tags["formula"], FORMULA),
            **dict.fromkeys(tags["cut_block"], _BREAK),
        }
        self._opening = re.compile(rf"<(?:!--|({'|'.join(opaque)})(?:[\s/][^<>]*+)?>)", re.I | re.A)
        self._closing = {name: re.compile(rf"</{name}\s*>", re.I) for name in opaque}
        self._html = {
            **dict.fromkeys([*opaque, *tags["inline"]], (GAP, GAP)),
            **dict.fromkeys(tags["block"], (_BREAK, _BREAK)),
            **{name: tuple(map(unindented, pair)) for name, pair in tags["as_wikitext"].items()},
        }

    def cut_opaque(self, text: str) -> str:
        """Remove comments, and the tags whose content is not prose, such as references.

        This comes first, as in MediaWiki, because braces within them do not count.
        """
        kept: list[str] = []
        never_closed: set[str] = set()
        position = 0
        while opening := self._opening.search(text, position):
            kept.append(text[position : opening.start()])
            position = opening.end()
            if not opening[1]:
                closing = _COMMENT_END.search(text, position)
                position = closing.end() if closing else len(text)
                if text.startswith("\n", position) and text.endswith("\n", 0, opening.start()):
                    position += 1
                elif unit := _TRANSLATION_UNIT.match(text, opening.start()):
                    position = unit.end()
                continue
            name = opening[1].lower()
            if not opening[0].endswith("/>"):
                closing = (
                    None if name in never_closed else self._closing[name].search(text, position)
                )
                if closing:
                    if name == "nowiki":
                        kept.append(GAP + escape(text[position : closing.start()]))
                    position = closing.end()
                else:
                    never_closed.add(name)
                    if name != "nowiki":
                        line_end = text.find("\n", position)
                        position = line_end if line_end >= 0 else len(text)
            kept.append(self._left_behind[name])
        kept.append(text[position:])
        return "".join(kept)

    def strip_html(self, text: str) -> str:
        """Turn HTML into the wikitext that means the same. What is not a tag stays as text."""
        if "<" not in text:
            return text
        text = _SUPERSCRIPT.sub(lambda match: (match[1] or "").translate(_RAISED), text)
        open_divs: list[bool] = []  # whether each is a box, to be cut like a table

        def replace(tag: re.Match[str]) -> str:
            name, closes = tag[2].lower(), bool(tag[1])
            if name == "div":
                if not closes:
                    open_divs.append(bool(_CAPTIONED.search(tag[0])))
                if open_divs and (open_divs.pop() if closes else open_divs[-1]):
                    name = "table"
            return str(self._html[name][closes]) if name in self._html else tag[0]

        text = _HTML.sub(replace, text)
        if 0 < text.count("<") <= MAX_SIGNS:  # a page with more is about to be skipped
            text = cut_unknown_tags(_OLD_VARIABLE.sub(GAP, text))
        return text.replace("<", "&lt;")
