"""Links, external links and character references, read by mwparserfromhell's C tokenizer.

Its tokens are used as they come: building its tree of nodes would take three times as long.
"""

import re
from collections.abc import Iterator
from typing import Any

import regex
from mwparserfromhell.parser import CTokenizer, tokens  # type: ignore[attr-defined]
from mwparserfromhell.parser.tokenizer import Tokenizer

from entitype.pipeline.columns.characters import Codes, codes_of
from entitype.pipeline.wikitext.marks import BOLD, END, GAP, LINK
from entitype.pipeline.wikitext.titles import Titles, decode_references

Token = dict[str, Any]

# The tokenizer backtracks over whatever is opened and never closed, so it is shown none of that.
_PLAIN = r"[^\[\]]"
_IN_SINGLE = rf"{_PLAIN}++|\[\[{_PLAIN}*+\]\]"
_UNCLOSED = re.compile(rf"\[(?!\[(?:{_IN_SINGLE}|\[{_PLAIN}*+\])*+\]\]|(?:{_IN_SINGLE})*+\])")
_STRAY_MARKUP = re.compile(rf"\{{\{{[^{END}{LINK}.]*+|\}}\}}|\[\[|\]\]")
_QUALIFIER = re.compile(r" \([^()]*\)$")


class LinkMarker:
    def __init__(self, titles: Titles, link_trail: str) -> None:
        self._titles = titles
        self._trail = regex.compile(link_trail) if link_trail else None

    def mark(self, paragraphs: list[str]) -> tuple[Codes, list[str]]:
        """The paragraphs' words, with each link marked and an END each, and the links' targets."""
        targets: list[str] = []
        text = END.join([*(self._read(paragraph, targets) for paragraph in paragraphs), ""])
        text = _STRAY_MARKUP.sub("", text.replace(GAP, "").replace(BOLD * 2, ""))
        return codes_of(text), targets

    def _read(self, text: str, targets: list[str]) -> str:
        """A paragraph's words. Its links' targets are added to `targets`."""
        if "[" not in text:
            return decode_references(text)
        text = _UNCLOSED.sub("&#91;", text).replace("{", "&#123;")
        # The first character keeps the paragraph from being read as a list item or a heading.
        stream = iter((CTokenizer or Tokenizer)().tokenize(GAP + text, 0, True))
        words: list[str] = []
        after_link = False
        for token in stream:
            kind = type(token)
            if kind is tokens.Text:
                text = token["text"]
                if after_link and self._trail and (trail := self._trail.match(text)):
                    words[-1] = trail[0] + LINK
                    text = text[trail.end() :]
                words.append(text)
                after_link = False
            elif kind is tokens.WikilinkOpen:
                title, label = _link(stream)
                target = self._titles.article(title)
                after_link = target is not None
                if target is None:
                    words.append(label)
                else:
                    targets.append(target)
                    words += (LINK, label, LINK)
            else:
                words.append(_words(token, stream))
                after_link = False
        return "".join(words)


def _link(stream: Iterator[Token]) -> tuple[str, str]:
    """The title and the shown words of a link that has just opened."""
    title: str | None = None
    words = ""
    for token in stream:
        kind = type(token)
        if kind is tokens.Text:
            words += token["text"]
        elif kind is tokens.WikilinkClose:
            break
        elif kind is tokens.WikilinkSeparator:
            title, words = words, ""
        else:
            words += _words(token, stream)
    if title is None:
        return words, words.removeprefix(":")
    if words.count(BOLD) % 2:
        words = words.replace(BOLD, "")
    return title, words or _QUALIFIER.sub("", title.rpartition(":")[2])


def _words(token: Token, stream: Iterator[Token]) -> str:
    """What the construct that `token` opens shows to a reader."""
    kind = type(token)
    if kind is tokens.Text:
        return str(token["text"])
    if kind is tokens.WikilinkOpen:
        return _link(stream)[1]
    if kind is tokens.HTMLEntityStart:
        return _character(stream)
    if kind is tokens.ExternalLinkOpen:
        return _external_link(stream, bracketed=token["brackets"])
    return ""


def _character(stream: Iterator[Token]) -> str:
    reference = "&"
    for token in stream:
        kind = type(token)
        if kind is tokens.HTMLEntityEnd:
            break
        reference += "#" if kind is tokens.HTMLEntityNumeric else token.get("text") or token["char"]
    return decode_references(f"{reference};")


def _external_link(stream: Iterator[Token], bracketed: bool) -> str:
    """A bracketed link shows its label, if it has one. A bare address shows itself."""
    words: list[str] = []
    shown = not bracketed
    for token in stream:
        kind = type(token)
        if kind is tokens.ExternalLinkClose:
            break
        if kind is tokens.ExternalLinkSeparator:
            words, shown = [], True
        else:
            words.append(_words(token, stream))
    return "".join(words) if shown else GAP
