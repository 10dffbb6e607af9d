"""Small dumps of our own text, and the command that builds them."""

import bz2
import json
import random
import subprocess
import sys
from xml.sax.saxutils import escape, quoteattr

from entitype.common.links.format import LINK_TABLE
from entitype.common.names.corpus import name_table
from entitype.common.shards import Corpus
from entitype.pipeline import CorpusSettings, build_corpus

HEADER = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-{schema}/" xml:lang="{language}">
  <siteinfo><dbname>{language}wiki</dbname><case>first-letter</case>
    <namespaces><namespace key="0" /><namespace key="1">Talk</namespace></namespaces>
  </siteinfo>
"""
FOOTER = "</mediawiki>\n"

_SYLLABLES = ["or", "la", "ber", "gen", "ka", "wa", "ly", "on", "ad", "vik", "sund", "mø"]


def page(title, text, *, namespace=0, redirect=None):
    pointer = f"<redirect title={quoteattr(redirect)} />" if redirect else ""
    return (
        f"  <page>\n<title>{escape(title)}</title><ns>{namespace}</ns><id>1</id>{pointer}"
        f"<revision><id>2</id><contributor><id>3</id></contributor>"
        f'<text xml:space="preserve">{escape(text)}</text></revision>\n  </page>\n'
    )


def dump(pages, *, schema="0.11", language="en"):
    return (HEADER.format(schema=schema, language=language) + "".join(pages) + FOOTER).encode()


def multistream(pages, pages_in_stream=20):
    groups = (pages[at : at + pages_in_stream] for at in range(0, len(pages), pages_in_stream))
    streams = [HEADER.format(schema="0.11", language="en"), *map("".join, groups), FOOTER]
    return b"".join(bz2.compress(stream.encode()) for stream in streams)


def invented_wiki(articles=120, sentences=40):
    """The pages of a wiki of towns and people that link to each other, and its type table."""
    rng = random.Random(7)

    def word():
        return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4)))

    titles = list(dict.fromkeys(f"{word()} {word()}".title() for _ in range(articles)))
    pages = []
    for title in titles:
        text = f"'''{title}''' is known for its {word()}."
        for _ in range(sentences):
            other = rng.choice(titles)
            link = rng.choice([f"[[{other}]]", f"[[Old {other}|{other.split()[1]}]]", "[[Sea]]"])
            text += rng.choice([" ", " ", "\n\n"])
            text += f"In {rng.randint(1700, 2000)} the {word()} of {link} had {word()} {word()}."
        pages.append(page(title, text))
        pages.append(page(f"Old {title}", f"#REDIRECT [[{title}]]", redirect=title))
    kinds = ["/person", "/location/city /location", "/organization"]
    return pages, "".join(f"{title}\t{rng.choice(kinds)}\n" for title in titles[10:])


def build(settings, out, *beam_args, **changes):
    return build_corpus(CorpusSettings(**dict(settings) | changes), out, beam_args)


def command(*arguments):
    return [sys.executable, "-m", "entitype.pipeline", *map(str, arguments)]


def run(*arguments, **options):
    return subprocess.run(
        command(*arguments), capture_output=True, text=True, timeout=300, **options
    )


def contents(folder):
    """All that a reader can see of a corpus, apart from how it is cut into files."""
    corpus = Corpus.open(folder)
    return {
        "fingerprint": corpus.fingerprint,
        "counts": corpus.manifest["counts"],
        "catalog": corpus.manifest["inputs"]["catalog"],
        "tokenizer": json.loads((folder / "tokenizer.json").read_text()),
        "names": corpus.names().to_pylist(),
        "name_table": name_table(corpus).fingerprint,
        "link_table": LINK_TABLE.verified(folder / "link-table"),
        "train": list(corpus.rows(subsets=["train"])),
        "validation": list(corpus.rows(subsets=["validation"])),
    }
