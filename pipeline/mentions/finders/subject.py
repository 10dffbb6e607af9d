"""The article's own subject, under its title and the names in bold in its first paragraph."""

import numpy as np

from entitype.common.arrays import Integers
from entitype.common.names.spelling import looks_like_name
from entitype.pipeline.catalog.qualifiers import before_commas, unqualified
from entitype.pipeline.columns.strings import holds, slices
from entitype.pipeline.mentions.batch import AnnotationBatch, Spans
from entitype.pipeline.mentions.context import Context
from entitype.pipeline.mentions.names import LONGEST_NAME, EntityNames
from entitype.pipeline.mentions.sources import MentionSource


def read_subject(context: Context, batch: AnnotationBatch) -> None:
    """Record each article's subject, unless it is a common noun, and label its names in bold."""
    entities = context.catalog_lookup.resolve(map(str.encode, batch.articles.titles))
    articles = np.flatnonzero((entities >= 0) & (np.diff(batch.articles.first_paragraphs) > 0))
    if not context.settings.common_nouns:
        names = unqualified(context.catalog_lookup.catalog.titles(entities[articles]))
        articles = articles[~holds(_is_common_noun, names, batch.texts[articles])]
    batch.subjects[articles] = context.referents(batch, articles, entities[articles])
    batch.referents.primary[batch.subjects[articles]] = True
    if context.settings.subject:
        bold, subjects = _bold_names(batch)
        batch.mark(bold.starts, bold.ends, MentionSource.SUBJECT, subjects)


def add_subject(context: Context, batch: AnnotationBatch, names: EntityNames) -> None:
    subjects = np.flatnonzero(batch.referents.primary)
    own = batch.referents.names[subjects]
    names.add(own, subjects, MentionSource.SUBJECT)
    names.add(before_commas(own), subjects, MentionSource.SUBJECT)
    bold, subjects = _bold_names(batch)
    names.add(bold.texts, subjects, MentionSource.SUBJECT)


def _bold_names(batch: AnnotationBatch) -> tuple[Spans, Integers]:
    """Return the names in bold in each first paragraph, and the subject that each one names."""
    starts, ends = batch.articles.bold.T
    edges = list[int]()
    texts = slices(batch.articles.text, starts, ends)
    for start, text in zip(batch.from_article_offsets(starts).tolist(), texts, strict=True):
        name = text.strip().strip(",;:").strip()
        if 1 < len(name) <= LONGEST_NAME and looks_like_name(name):
            start += text.index(name)
            edges += start, start + len(name)
    bold = batch.spans(np.array(edges[::2], int), np.array(edges[1::2], int))
    bold = bold[batch.subjects[bold.articles] >= 0]
    return bold, batch.subjects[bold.articles]


def _is_common_noun(name: str, text: str) -> bool:
    """Whether the text mostly has a title in lower case, as it has `Anarchism` but not `Angola`."""
    lowered = name[:1].lower() + name[1:]
    if lowered == name or not name[1:].islower():
        return False
    opening = text.count(f". {name}") + text.count(f"\n {name}")
    return text.count(f" {lowered}") > text.count(f" {name}") - opening
