"""Links that print nothing where they stand: files with their captions, categories, languages."""

import re

from entitype.pipeline.wikitext.marks import GAP, without_marks
from entitype.pipeline.wikitext.titles import CATEGORY, FILE, Titles

_PREFIXED = re.compile(r"\[\[([^\[\]|:\n]{1,40}+):([^\[\]|\n]*+)")
_MEDIA = re.compile(r"\.(?:jpe?g|png|svg|gif|tiff?|webp|og[gva]|webm)\s*$", re.I)
_BRACKETS = re.compile(r"\[\[(?!\[)|\]\]|\n\n|\n=|\[(?:https?:)?//[^\[\]\n]*+\](?!\](?!\]))")
_ENDS_LINE = re.compile(r"(?:\|[^\[\]\n]*+)?\]\] *+(?:\n|$|\[\[[^\[\]|:\n]{1,40}+:)")
_LONGEST_CAPTION = 3000


def cut_hidden_links(text: str, titles: Titles) -> tuple[str, list[str]]:
    """Return the text without these links, and the page's categories."""
    kept: list[str] = []
    categories: list[str] = []
    position = search_from = 0
    while link := _PREFIXED.search(text, search_from):
        search_from = link.end()
        prefix, name = link.groups()
        namespace = titles.namespace(f"{prefix}:")
        if namespace == CATEGORY or _is_abbreviated_category(link, titles):
            categories.append(titles.normalise(without_marks(name)))
        # A wiki may have aliases of its own, but the name gives a file away.
        elif not (namespace == FILE or titles.is_language(prefix) or _MEDIA.search(name)):
            continue
        kept += (text[position : link.start()], GAP)
        position = search_from = _end_of_link(text, link.end())
    kept.append(text[position:])
    return "".join(kept), [name for name in dict.fromkeys(categories) if name]


def _is_abbreviated_category(link: re.Match[str], titles: Titles) -> bool:
    """Whether a link is a category with a short prefix. Unlike a title, that ends its line."""
    return bool(
        link[2][:1].isalnum()
        and _ENDS_LINE.match(link.string, link.end())
        and titles.may_mean_category(link[1])
    )


def _end_of_link(text: str, start: int) -> int:
    """Return where an open link closes. An unclosed one takes the rest of its paragraph."""
    depth = 1
    paragraph_end = None
    for bracket in _BRACKETS.finditer(text, start):
        sign = bracket[0]
        if sign == "[[":
            depth += 1
        elif sign == "]]":
            depth -= 1
            if not depth:
                return bracket.end()
        elif sign[0] == "\n":
            # A caption may go on after a blank line, but not for long, and not past a heading.
            if paragraph_end is not None or sign == "\n=":
                return bracket.start() if paragraph_end is None else paragraph_end
            paragraph_end = bracket.start()
        if paragraph_end is not None and bracket.end() - paragraph_end > _LONGEST_CAPTION:
            break
    return len(text) if paragraph_end is None else paragraph_end
