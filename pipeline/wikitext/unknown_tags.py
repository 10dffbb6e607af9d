"""The tags of extensions that no table lists, such as a video's or a poll's."""

import re

from entitype.pipeline.wikitext.marks import GAP, outside

_TAG = re.compile(r"<(/?)([a-zA-Z][\w-]*+(?::[a-zA-Z][\w-]*+)?)(?:[\s/=][^<>]*+)?>")
_WORDS = re.compile(r"(?:[^\W\d_](?:[^\W\d_]|['’-]){0,30}+[,.]? ){1,60}+[^\W\d_]{1,30}+[.!?]?")


def cut_unknown_tags(text: str) -> str:
    """Only a pair of tags or a self-closing one is markup: a lone `<name>` may well be text.

    A pair goes with its content, unless that has a link or is a line of plain words.
    """
    opened: dict[str, re.Match[str]] = {}
    pairs: list[tuple[re.Match[str], re.Match[str]]] = []
    for tag in _TAG.finditer(text):
        if tag[0].endswith("/>"):
            pairs.append((tag, tag))
        elif not tag[1]:
            opened[tag[2].lower()] = tag
        elif opening := opened.pop(tag[2].lower(), None):
            pairs.append((opening, tag))

    spans: list[tuple[int, int]] = []
    link = -1  # the next one, which is looked for only once however many pairs there are
    for opening, closing in sorted(pairs, key=lambda pair: pair[0].start()):
        start, end = opening.end(), closing.start()
        if link < start:
            link = found if (found := text.find("[[", start)) >= 0 else len(text)
        if link < end or _WORDS.fullmatch(text, start, end):
            spans += (opening.span(), closing.span())
        else:
            spans.append((opening.start(), closing.end()))
    return GAP.join(outside(text, spans))
