"""The kernels' plain twins, which take one line or paragraph at a time."""

import re

from entitype.pipeline.records import Link, Paragraph
from entitype.pipeline.wikitext.marks import BOLD, FORMULA, GAP, HOLE, LINK, UNKNOWN, without_marks
from entitype.pipeline.wikitext.prose import is_citation_or_hatnote
from entitype.pipeline.wikitext.tidy import FILLER, REPAIRS

SILENT = f"(?:[ \t{GAP}{HOLE}{FORMULA}]|{UNKNOWN.pattern})*+"


def outermost(text):
    opened, spans = [], []
    for braces in re.finditer(r"\{\{(?!\{)|\}\}", text):
        if braces[0] == "{{":
            opened.append(braces.start())
        elif opened:
            spans.append([opened.pop(), braces.end()])
    return [span for span in spans if not any(a < span[0] < b for a, b in spans)]


def blocks(text):
    """Each block's wikitext, section, and whether it is an item."""
    found, section, in_prose = [], "", False
    for line in text.split("\n"):
        follows_prose, in_prose = in_prose, False
        bullets = re.match(f"{SILENT}[*#:;]+", line)
        if line.lstrip(GAP).startswith("=") and without_marks(line).strip().endswith("="):
            section = " ".join(without_marks(line).strip().strip("=").split())
        elif re.match(rf"{SILENT}(?::*+{SILENT}\{{\||[|!]|----|$)", line):
            pass
        elif bullets or line.startswith(" "):
            item = line[bullets.end() :] if bullets else line
            if (
                len(item) >= 30
                and re.search("[.!]", item[-60:])
                and not is_citation_or_hatnote(item)
            ):
                found.append((item, section, True))
        else:
            found.append((f"{found.pop()[0]} {line}" if follows_prose else line, section, False))
            in_prose = True
    return found


def tidy(marked):
    text = marked.replace(GAP, "").replace(BOLD * 2, "")
    text = " ".join(re.sub("[\xad\u200b]", "", text).split())
    for pattern, replacement in REPAIRS:
        text = pattern.sub(replacement, text)
    return text


def paragraph(marked, targets):
    text, edges = "", {LINK: [], BOLD: []}
    for character in marked.lstrip(FILLER):
        if character in edges:
            edges[character].append(len(text))
        elif character != " " or text[-1:] not in ("", " "):
            text += character

    def spans(mark):
        for start, end in zip(edges[mark][0::2], edges[mark][1::2], strict=False):
            words = text[start:end]
            yield end - len(words.lstrip(" ")), start + len(words.rstrip(" "))

    links = [Link(*span, target) for span, target in zip(spans(LINK), targets, strict=True)]
    return Paragraph(
        text.rstrip(" "),
        links=[link for link in links if link.start < link.end],
        bold=[(start, end) for start, end in spans(BOLD) if start < end],
    )
