"""Checks that something can give the names their types, before hours go into a corpus."""

from itertools import islice

from entitype.common.errors import InputError
from entitype.pipeline.job.plan import CorpusPlan
from entitype.pipeline.job.tasks.pages import PageReader
from entitype.pipeline.languages.rules import languages, load_table
from entitype.pipeline.records import Article
from entitype.pipeline.types.articles import article_types

_ARTICLES_TRIED, _LEAST_TYPED_SHARE = 1000, 0.05


def check_type_sources(plan: CorpusPlan) -> None:
    """Raise InputError if there is no type table, no Wikidata dump and no rule that gives types.

    A language without rules may still use English infoboxes, so its first pages are tried. A dump
    of a single page is accepted: it says too little about its wiki, and costs nothing to build.
    """
    settings, wiki = plan.settings, plan.wiki()
    if plan.tables or plan.wikidata or "types" in wiki.table or not settings.dump_types:
        return
    if plan.documents:
        raise InputError(
            f"Nothing would give a type to the names in {plan.documents[0].name}, and entitype has "
            f"no rules for {wiki.language!r}. Give --types with a table of your names and types."
        )
    reader = PageReader(wiki, settings.keep_whole_pages)
    pages = (page for split in plan.page_splits for page in reader.read(*split))
    articles = (page for page in pages if isinstance(page, Article) and page.has_prose)
    typed = [bool(article_types(one, wiki.language)) for one in islice(articles, _ARTICLES_TRIED)]
    if len(typed) > 1 and sum(typed) < _LEAST_TYPED_SHARE * len(typed):
        with_rules = ", ".join(code for code in languages() if "types" in load_table(code))
        raise InputError(
            f"{plan.dumps[0].source.name} is in {wiki.language!r}, for which entitype has no rules "
            f"that type a page, and only {sum(typed)} of its first {len(typed):,} articles get a "
            "type from an English infobox. Give --wikidata with a Wikidata JSON dump, or --types "
            "with DBpedia's instance types or your own table of titles and types. If the language "
            f"is wrong, give --language; there are rules for {with_rules}."
        )
