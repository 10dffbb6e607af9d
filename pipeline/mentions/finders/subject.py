"""The article's own subject, under its title and the names in bold in its first paragraph."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import looks_like_name
from entitype.pipeline.catalog.qualifiers import before_commas, unqualified
from entitype.pipeline.columns.strings import holds, slices
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import LONGEST_NAME, Names
from entitype.pipeline.mentions.sheet import Sheet, Spans
from entitype.pipeline.mentions.sources import Source


def read_subject(context: Context, sheet: Sheet) -> None:
    """Find whom each article is about, if that has a name, and label its bold names."""
    entities = context.knowledge.resolve(map(str.encode, sheet.articles.titles))
    articles = np.flatnonzero((entities >= 0) & (np.diff(sheet.articles.first_paragraphs) > 0))
    if not context.settings.common_nouns:
        names = unqualified(context.knowledge.catalog.titles(entities[articles]))
        articles = articles[~holds(_is_common_noun, names, sheet.texts[articles])]
    sheet.subjects[articles] = context.referents(sheet, articles, entities[articles])
    sheet.referents.primary[sheet.subjects[articles]] = True
    if context.settings.subject:
        bold, subjects = _bold_names(sheet)
        sheet.mark(bold.starts, bold.ends, Source.SUBJECT, subjects)


def add_subject(context: Context, sheet: Sheet, names: Names) -> None:
    subjects = np.flatnonzero(sheet.referents.primary)
    own = sheet.referents.names[subjects]
    names.add(own, subjects, Source.SUBJECT)
    names.add(before_commas(own), subjects, Source.SUBJECT)
    bold, subjects = _bold_names(sheet)
    names.add(bold.texts, subjects, Source.SUBJECT)


def _bold_names(sheet: Sheet) -> tuple[Spans, Integers]:
    """With their subjects."""
    starts, ends = sheet.articles.bold.T
    edges = list[int]()
    texts = slices(sheet.articles.text, starts, ends)
    for start, text in zip(sheet.places_of(starts).tolist(), texts, strict=True):
        name = text.strip().strip(",;:").strip()
        if 1 < len(name) <= LONGEST_NAME and looks_like_name(name):
            start += text.index(name)
            edges += start, start + len(name)
    bold = sheet.spans(np.array(edges[::2], int), np.array(edges[1::2], int))
    bold = bold[sheet.subjects[bold.articles] >= 0]
    return bold, sheet.subjects[bold.articles]


def _is_common_noun(name: str, text: str) -> bool:
    """Every title starts with a capital, so only the text can tell `Anarchism` from `Angola`."""
    lowered = name[:1].lower() + name[1:]
    if lowered == name or not name[1:].islower():
        return False
    opening = text.count(f". {name}") + text.count(f"\n {name}")
    return text.count(f" {lowered}") > text.count(f" {name}") - opening
