"""`ReadArticles` in a pipeline of the user's own."""

import json
import pickle
from functools import partial

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from entitype.common.errors import InputError
from entitype.pipeline import Article, Link, Paragraph, ReadArticles
from tests.pipeline.wikis import dump, invented_wiki, page


def read(folder, transform, *options):
    """What the transform gives, after a shuffle, through a file for each article."""
    folder.mkdir()

    def keep(article):
        (folder / article.title).write_bytes(pickle.dumps(article))

    options = PipelineOptions(list(options) or ["--runner=FnApiRunner"])
    with beam.Pipeline(options=options) as pipeline:
        pipeline | transform | beam.Reshuffle() | beam.Map(keep)
    if hasattr(pipeline.result, "client"):  # Dask's runner leaves it open
        pipeline.result.client.close()
    return [pickle.loads(path.read_bytes()) for path in sorted(folder.iterdir())]


def test_articles_come_clean_with_their_link_spans(tmp_path):
    text = "'''Orla''' lies by [[the Sea|sea]]s.<ref>No.</ref>\n== Past ==\nSee [[Bergen]] too."
    pages = [
        page("Orla", text + "\n[[Category:Towns]]"),
        page("Old Orla", "#REDIRECT [[Orla]]", redirect="Orla"),
        page("Talk:Orla", "Some talk.", namespace=1),
        page("Orla (disambiguation)", "Orla may be a town.\n{{disambiguation}}"),
    ]
    (tmp_path / "wiki.xml").write_bytes(dump(pages))
    lead = Paragraph("Orla lies by seas.", links=[Link(13, 17, "The Sea")], bold=[(0, 4)])
    past = Paragraph("See Bergen too.", "Past", [Link(4, 10, "Bergen")])
    assert read(tmp_path / "out", ReadArticles(tmp_path / "wiki.xml")) == [
        Article("Orla", [lead, past], categories=["Towns"])
    ]


@pytest.mark.slow
def test_any_split_size_and_dask_give_the_same_articles(invented, dask_cluster, tmp_path):
    whole = read(tmp_path / "whole", ReadArticles(invented.settings.dumps))
    assert len(whole) == len(invented_wiki()[0]) // 2
    cut = partial(ReadArticles, invented.settings.dumps, split_bytes=3000)
    assert read(tmp_path / "cut", cut()) == whole
    runner = "--runner=apache_beam.runners.dask.dask_runner.DaskRunner"
    options = runner, f"--dask_client_address={dask_cluster[0]}", "--dask_npartitions=4"
    assert read(tmp_path / "dask", cut(), *options) == whole


def test_a_wrong_dump_is_refused_before_a_pipeline_runs(tmp_path):
    (tmp_path / "wiki.json").write_text(json.dumps({"title": "Orla"}))
    with pytest.raises(InputError, match=r"wiki\.json"):
        ReadArticles(str(tmp_path / "wiki.json"))
