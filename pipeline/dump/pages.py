"""The pages of one split, each as its newest revision, in constant memory."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from entitype.common.errors import InputError
from entitype.pipeline.dump.errors import truncated_error
from entitype.pipeline.dump.header import Header, local_name
from entitype.pipeline.dump.splits import Split, SplitReader
from entitype.pipeline.records import Page

MAX_PAGE_LENGTH = 2 << 20  # MediaWiki's own limit, which is in bytes

_PAGE_FIELDS = frozenset({"title", "ns"})
_REVISION_FIELDS = frozenset({"timestamp", "text", "model"})
_NO_REVISION = ("", "", "wikitext")  # timestamp, text and content model


def read_pages(split: Split, header: Header) -> Iterator[Page]:
    """Yield the pages that begin in a split.

    A text longer than `MAX_PAGE_LENGTH` is cut a little beyond it, for the caller to skip. A
    truncated file raises TruncatedError after its last whole page.
    """
    records = SplitReader(split, re.compile(b"<" + re.escape(header.page_tag.encode()) + rb"[\s>]"))
    reader = _PageReader(split.source.name)
    # The outer element makes any DOCTYPE illegal, and dumps that were joined by `cat` legal.
    reader.feed("".join(f"<{tag}>" for tag in ("split", *header.parents)).encode())
    for content in records:
        yield from reader.feed(content)
    if records.ends_file:
        if reader.depth > 1:
            raise truncated_error(split.source.name)
    elif reader.page_depth:
        raise reader.xml_error("a page begins before this one has ended")


class _PageReader:
    def __init__(self, name: str) -> None:
        self.name = name
        self.depth = self.page_depth = 0
        self._pages: list[Page] = []
        self._fields: dict[str, str] = {}
        self._newest = _NO_REVISION
        self._in_revision = False
        self._field: str | None = None
        self._parts: list[str] = []
        self._field_level = self._length = 0
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.buffer_size = 1 << 16
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        if hasattr(self._parser, "SetReparseDeferralEnabled"):
            self._parser.SetReparseDeferralEnabled(False)  # or the last tag may stay unread

    def feed(self, content: bytes) -> list[Page]:
        try:
            self._parser.Parse(content)
        except expat.ExpatError as error:
            raise self.xml_error(expat.ErrorString(error.code)) from None
        pages, self._pages = self._pages, []
        return pages

    def xml_error(self, reason: str) -> InputError:
        title = self._fields.get("title")
        place = f", {'in' if self.page_depth else 'after'} the page {title!r}" if title else ""
        return InputError(
            f"{self.name}{place}: broken XML ({reason}). Download it again, or fix that page "
            "and save the file as UTF-8."
        )

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self.depth += 1
        name, level = local_name(tag), self.depth - self.page_depth
        if name == "page":
            if self.page_depth:
                raise self.xml_error("a page begins before this one has ended")
            self.page_depth, self._fields, self._newest = self.depth, {}, _NO_REVISION
        elif not self.page_depth:
            return
        elif self._field:  # a tool unescaped the wikitext's own tags
            self._characters(f"<{tag}>")
        elif level == 1 and name == "revision":
            self._in_revision = True
        elif level == 1 and name == "redirect" and attributes.get("title"):
            self._fields["redirect"] = attributes["title"]
        elif (level == 1 and name in _PAGE_FIELDS) or (
            level == 2
            and self._in_revision
            and name in _REVISION_FIELDS
            and "deleted" not in attributes
        ):
            self._field, self._field_level, self._parts, self._length = name, level, [], 0
            self._parser.CharacterDataHandler = self._characters

    def _characters(self, text: str) -> None:
        if self._length <= MAX_PAGE_LENGTH:
            self._parts.append(text)
            self._length += len(text)

    def _end(self, tag: str) -> None:
        level = self.depth - self.page_depth
        self.depth -= 1
        if self._field and level > self._field_level:
            self._characters(f"</{tag}>")
        elif self._field:
            self._fields[self._field] = "".join(self._parts)
            self._field = self._parser.CharacterDataHandler = None
        elif self._in_revision and level == 1:
            self._in_revision = False
            timestamp = self._fields.pop("timestamp", "").strip()
            text = self._fields.pop("text", None)
            model = self._fields.pop("model", "").strip() or _NO_REVISION[2]
            if text is not None and timestamp >= self._newest[0]:
                self._newest = timestamp, text, model
        elif self.page_depth and level == 0:
            self.page_depth = 0
            number = self._fields.get("ns", "").strip()
            namespace = int(number) if re.fullmatch(r"-?[0-9]{1,9}", number) else None
            title = self._fields.get("title", "").strip()
            self._pages.append(
                Page(title, namespace, self._fields.get("redirect"), *self._newest[1:])
            )
