"""Finds a page's templates. Those with a rule print their words; the rest are noted and cut."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

from entitype.pipeline.columns.characters import Codes, codes_of
from entitype.pipeline.kernels import kernel
from entitype.pipeline.wikitext.codes import Rows, rows
from entitype.pipeline.wikitext.limits import MAX_DEPTH
from entitype.pipeline.wikitext.marks import (
    FORMULA,
    GAP,
    HOLE,
    UNKNOWN_END,
    UNKNOWN_START,
    without_marks,
)
from entitype.pipeline.wikitext.rendering import Rule, TemplateRenderer, split_arguments
from entitype.pipeline.wikitext.titles import TEMPLATE, Titles, fold

_OPEN, _CLOSE = b"{}"
_PARAMETER = re.compile(r"\{\{\{(?<!-\{\{\{)[^{}|]*+(?:\|([^{}]*+))?\}\}\}")
_PREFIXES = ("subst", "safesubst", "msg")
# `|title|language|title`, as every wiki's template for an article that only another wiki has.
_INTERLANGUAGE = re.compile(
    r"\|\s*+[^\W\d_][^|=\[{<\n]*+\|\s*+([a-z-]{2,12})\s*+\|\s*+[^\W\d_a-z][^|=\[{<\n]++(?:\||$)"
)
# `|number` or `|number|unit`, as every wiki's template that formats a number.
_NUMBER = re.compile(
    r"\|\s*+([-−+]?\d[\d., ]{0,24}+)(?:\|\s*+([^\d\s|=\[{<][^|=\[{<\n]{0,11}))?\s*+"
)
# A footnote's mark has that shape too, but it clings to a word or follows a sentence.
_AFTER_A_WORD = re.compile(r"(?<=[\w,'\]] )|(?<=[(–$€£])")
_BEFORE_A_WORD = re.compile(r"%| [^\W\d_]")
_MODULE = re.compile(r"=\s*+\{\{([^|{}]{1,100}+)\|")


@dataclass(slots=True)
class TemplateFacts:
    """What a page's templates say about it. Marks in the text refer to `unknown` by index."""

    title: str
    infoboxes: list[str] = field(default_factory=list)
    description: str = ""
    disambiguation: bool = False
    unknown: list[str] = field(default_factory=list)


class Templates:
    """Expands templates by the rules in a language's table.

    In the table's names, `*` stands for any text and `%` for digits. An exact name wins over any
    pattern, and an earlier pattern over a later one.
    """

    def __init__(self, table: Mapping[str, Any], titles: Titles) -> None:
        prefixes = "|".join(map(re.escape, [*_PREFIXES, *titles.names_of(TEMPLATE)]))
        self._name = re.compile(rf"\s*+(?:(?i:{prefixes}):)?([^|:{{}}]{{0,100}})")
        self._titles = titles
        self._renderer = TemplateRenderer(table)
        roles = {name: role for role, names in table["templates"].items() for name in names}
        self._roles: dict[str, Rule | str] = roles | table["print"]
        self._patterns = [name for name in self._roles if "*" in name or "%" in name]
        sources = (
            re.escape(name).replace(r"\*", ".*").replace("%", "[0-9]+") for name in self._patterns
        )
        self._any_pattern = re.compile("|".join(f"({source})" for source in sources))
        self._identify = lru_cache(maxsize=50_000)(self._look_up)

    def expand(self, text: str, facts: TemplateFacts, depth: int = 0) -> str:
        if "{" not in text:
            return text
        if not depth and "{{{" in text:
            text = _PARAMETER.sub(r"\1", text)
        kept: list[str] = []
        position = 0
        for start, end in outermost(text):
            body = text[start + 2 : end - 2]
            words = self._words(body, facts, depth, partial(_stands_for_a_word, text, start, end))
            kept += (text[position:start], words)
            position = end
        kept.append(text[position:])
        return "".join(kept)

    def _words(
        self, body: str, facts: TemplateFacts, depth: int, is_word: Callable[[], bool]
    ) -> str:
        head = self._name.match(body)
        assert head  # the pattern also matches nothing
        name, role = self._identify(head[1])
        if role is None and (interlanguage := _INTERLANGUAGE.match(body, head.end())):
            role = self._roles["ill"] if self._titles.is_language(interlanguage[1]) else None
        if role is None and (number := _NUMBER.fullmatch(body, head.end())) and is_word():
            return " ".join(part.strip() for part in number.groups() if part)
        match role:
            case "silent":
                pass
            case tuple() if depth < MAX_DEPTH:
                arguments = split_arguments(self.expand(body[head.end() :], facts, depth + 1))
                return self._renderer.words(role, head[1].strip(), arguments, facts.title) or GAP
            case "hole":
                return HOLE
            case "formula":
                return FORMULA
            case "infobox":
                modules = map(self._identify, _MODULE.findall(body))
                facts.infoboxes += (name, *(name for name, role in modules if role == "infobox"))
            case "description":
                description = split_arguments(body[head.end() :]).get("1", "")
                facts.description = facts.description or without_marks(description)
            case "disambiguation":
                facts.disambiguation = True
            case _ if name:
                facts.unknown.append(name)
                return f"{UNKNOWN_START}{len(facts.unknown) - 1}{UNKNOWN_END}"
        return GAP

    def _look_up(self, written: str) -> tuple[str, Rule | str | None]:
        """A template's name, and its print rule or its role in the table's `[templates]`."""
        name = fold(without_marks(written))
        if country := self._renderer.countries.get(written.strip()):
            return name, (f"[[{country}]]",)
        found = None if name in self._roles else self._any_pattern.fullmatch(name)
        listed = self._patterns[found.lastindex - 1] if found and found.lastindex else name
        return name, self._roles.get(listed)


def _stands_for_a_word(text: str, start: int, end: int) -> bool:
    """Whether a template follows a word, or starts a sentence that continues in lower case."""
    if _AFTER_A_WORD.match(text, start):
        return True
    after = _BEFORE_A_WORD.match(text, end)
    is_apart = not text[max(0, start - 1) : start].strip()
    return is_apart and after is not None and not after[0].isupper()


def outermost(text: str) -> list[list[int]]:
    """The spans of templates that lie in no other. Braces without a partner are passed over."""
    opened, spans = rows(len(text) // 2, 1), rows(len(text) // 4, 2)
    count = _match_braces(codes_of(f"{text} {{"), opened, spans)
    found: list[list[int]] = spans[:count].tolist()
    return found


@kernel
def _match_braces(codes: Codes, opened: Rows, spans: Rows) -> int:
    """Write the spans of the outermost templates to `spans`, and count them. `opened` is a stack.

    `codes` must end with a lone brace. Of a run of opening braces, only the last two count.
    """
    at = depth = count = 0
    while True:
        while codes[at] != _OPEN and codes[at] != _CLOSE:
            at += 1
        code, at = codes[at], at + 1
        if at == len(codes):
            return count
        if code == codes[at] == _OPEN and codes[at + 1] != _OPEN:
            opened[depth, 0] = at - 1
            depth += 1
        elif code == codes[at] == _CLOSE:
            at += 1
            if depth:
                depth -= 1
                while count and spans[count - 1, 0] > opened[depth, 0]:
                    count -= 1
                spans[count, 0], spans[count, 1] = opened[depth, 0], at
                count += 1
