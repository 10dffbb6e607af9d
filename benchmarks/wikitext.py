"""Wikitext to clean paragraphs, against mwparserfromhell's own `parse` and `strip_code`."""

import argparse
from collections import Counter

import mwparserfromhell

from benchmarks.harness import SAMPLE, cpu_seconds, existing, report
from entitype.pipeline.dump.header import read_header
from entitype.pipeline.dump.pages import read_pages
from entitype.pipeline.dump.sources import open_source
from entitype.pipeline.dump.splits import cut
from entitype.pipeline.records import Page, Site
from entitype.pipeline.wikitext import Wiki


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dump", default=SAMPLE)
    parser.add_argument("--pages", type=int, help="read only so many articles")
    options = parser.parse_args()

    source = open_source(str(existing(options.dump)))
    header = read_header(source)
    wiki = Wiki(header.site or Site())
    pages = [
        page
        for split in cut(source)
        for page in read_pages(split, header)
        if wiki.namespace(page) == 0 and not wiki.redirect(page)
    ][: options.pages]

    def ours(page: Page) -> None:
        wiki.parse(page, Counter())

    def theirs(page: Page) -> None:
        mwparserfromhell.parse(page.text).strip_code()

    ours(pages[0])  # loads the kernels
    megabytes = sum(len(page.text.encode()) for page in pages) / 1e6
    our_rate, their_rate = (
        megabytes / cpu_seconds(lambda parse=parse: list(map(parse, pages)))
        for parse in (ours, theirs)
    )
    report(
        f"Wikitext to paragraphs: {len(pages)} articles, {megabytes:.1f} MB",
        {
            "entitype, MB a CPU second": our_rate,
            "mwparserfromhell, MB a CPU second": their_rate,
            "ratio": our_rate / their_rate,
        },
    )


if __name__ == "__main__":
    main()
