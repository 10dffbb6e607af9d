"""The CPU time of pages made to be slow, each as big as MediaWiki and the limits allow."""

from collections import Counter
from contextlib import suppress

from benchmarks.harness import cpu_seconds, report
from entitype.pipeline.records import Page, Site
from entitype.pipeline.wikitext import PageSkipped, Wiki
from entitype.pipeline.wikitext.limits import MAX_SIGNS, MAX_TEMPLATES

_PAGE = 2 * 2**20
_TEMPLATES = MAX_TEMPLATES - 1

# What opens, what closes, and how often.
_PAGES = [
    ("[[a]] b ", "", MAX_SIGNS // 2 - 1),
    ("[[a|", "]]", MAX_SIGNS // 2 - 1),
    ("[http://a [[b]] ", "", MAX_SIGNS // 4 - 1),
    ("a [[b]].\n\n", "", MAX_SIGNS // 4 - 1),
    ("'''a ", "", MAX_SIGNS - 1),
    ("{{nowrap|", "}}", _TEMPLATES),
    ("{{flag|abcdefghijklmnop}}", "", _TEMPLATES),
    ("({{a}} b) ", "", _TEMPLATES),
    ("[[File:a|", "]]", _PAGE // 11),
    ("[[de:a]]", "", _PAGE // 8),
    ("<li><span>[[Oslo]]\n", "", _PAGE // 19),
    ("<i>", "", _PAGE // 3),
    ("<x>a</x>", "", MAX_SIGNS // 2),
    ("[[a b::c]]", "", MAX_SIGNS // 2 - 1),
    ("<ref>\n", "", _PAGE // 6),
    ("\n{|", "\n|}", _PAGE // 6),
    ("( ,", "", _PAGE // 3),
    ("(,a", "", _PAGE // 3),
    ("[a] [[b]].\n\n[[c]].\n\n", "", MAX_SIGNS // 9 - 1),
    ("&nbsp;a", "", MAX_SIGNS - 1),
    ("(a", ")", _PAGE // 3),
    ("[a] " + "tel:1 " * 1000, "", _PAGE // 6004),
]


def main() -> None:
    wiki = Wiki(Site())

    def parse(text: str) -> None:
        with suppress(PageSkipped):
            wiki.parse(Page("Title", 0, None, text), Counter())

    parse("* {{a}} [[Loads]] the kernels, which is no page's cost.")
    seconds = {}
    for opening, closing, times in _PAGES:
        text = f"A {opening * times}{closing * times}"
        seconds[f"{(opening + closing)[:30]!r} × {times:,}"] = cpu_seconds(
            lambda text=text: parse(text)
        )
    report("CPU seconds a page", seconds | {"slowest": max(seconds.values())})


if __name__ == "__main__":
    main()
