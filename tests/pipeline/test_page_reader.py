"""Which pages of a dump become articles."""

import pytest

from entitype.pipeline.job.plan import make_plan
from entitype.pipeline.job.tasks.pages import PageReader
from entitype.pipeline.settings import CorpusSettings
from tests.pipeline.wikis import dump, page


@pytest.fixture
def plan(tmp_path):
    def plan(pages, **settings):
        (tmp_path / "dump.xml").write_bytes(dump(pages))
        return make_plan(CorpusSettings(dumps=(str(tmp_path / "dump.xml"),), **settings))

    return plan


def read(plan):
    reader = PageReader(plan.wiki(), keep_whole_pages=False)
    return [found.title for found in reader.read(*plan.page_splits[0])], reader.skips.pages


def test_a_page_of_another_content_model_is_skipped_and_named(plan):
    def modelled(title, model):
        return page(title, "Some words.").replace("<text", f"<model>{model}</model><text")

    pages = [modelled("Skin", "css"), page("Node.js", "A tool."), modelled("Oslo", "wikitext")]
    assert read(plan(pages)) == (["Node.js", "Oslo"], [{"title": "Skin", "reason": "not wikitext"}])


def test_the_chosen_namespaces_give_the_articles_and_enter_the_stamp(plan):
    pages = [page("Oslo", "A city."), page("Talk:Oslo", "A remark.", namespace=1)]
    usual, talk = plan(pages), plan(pages, namespaces=["Talk"])
    assert (read(usual)[0], read(talk)[0]) == (["Oslo"], ["Talk:Oslo"])
    assert usual.tasks["pages"] != talk.tasks["pages"]
