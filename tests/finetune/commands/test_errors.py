import json
import re

import pytest

from entitype.finetune import Sentence, Span
from entitype.formats.evaluation import score
from entitype.formats.evaluation.mistakes import Errors
from entitype.formats.output.errors import write_html, write_text
from tests.formats.output.test_texts import TEXT, TYPE, Page

# The tagger finds "Ada Berg" and "Oslo" in each.
TAGS = [
    "B-PER I-PER O B-LOC",
    "B-PER I-PER O B-ORG",
    "B-PER O O B-ORG",
    "B-PER I-PER B-LOC O",
]


@pytest.fixture
def gold(tmp_path):
    rows = (zip(["Ada", "Berg", "left", "Oslo"], tags.split(), strict=True) for tags in TAGS)
    text = "".join("".join(f"{word} {tag}\n" for word, tag in row) + ". O\n\n" for row in rows)
    (tmp_path / "gold.conll").write_text(text)
    return tmp_path / "gold.conll"


def test_the_terminal_shows_the_confusions_and_each_mistake(entitype, tagger, gold, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    shown = entitype("evaluate", tagger, gold, "--errors").out
    assert shown.startswith(entitype("evaluate", tagger, gold).out)
    assert (
        "count  kind            gold  predicted\n"
        "    2  wrong type      ORG   LOC\n"
        "    1  missed          LOC   -\n"
        "    1  spurious        -     LOC\n"
        "    1  wrong boundary  PER   PER\n"
    ) in shown
    assert (
        "gold.conll, line 13: «Ada Berg» left Oslo .\n"
        "  gold       [Ada PER] Berg\n"
        "  predicted  [Ada Berg PER]\n"
    ) in shown
    assert shown.count("«") == 5


def test_json_gains_the_mistakes(entitype, tagger, gold):
    result = json.loads(entitype("evaluate", tagger, gold, "--errors", "--json").out)
    groups = result.pop("errors")
    assert result == json.loads(entitype("evaluate", tagger, gold, "--json").out)
    assert [group["count"] for group in groups] == [2, 1, 1, 1]
    assert groups[1]["mistakes"][0]["gold"] == [{"start": 2, "end": 3, "type": "LOC"}]


def test_the_pages_table_accounts_for_every_entity(entitype, tagger, gold, tmp_path):
    entitype("evaluate", tagger, gold, "--errors-page", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    rows = re.findall("<tr>(.*?)</tr>", html, re.S)[1:]
    table = [[Page(cell).text.strip() for cell in re.split("</t[hd]>", row)[:6]] for row in rows]
    assert table == [
        ["LOC", "1", "", "", "1", ""],
        ["ORG", "2", "0", "", "", ""],
        ["PER", "", "", "3", "", "1"],
        ["spurious", "1", "", "", ""],
        ["wrong boundary", "", "", "1", ""],
    ]
    assert re.search(r'<a href="#g0">2</a>.*id="g0">\n<h2>wrong type: ORG as LOC', html, re.S)
    assert html.count("<article>") == 5


def test_a_page_never_replaces_the_input_or_the_predictions(entitype, tagger, gold, tmp_path):
    assert entitype("evaluate", tagger, gold, "--errors-page", gold).status == 2
    both = ["--errors-page", tmp_path / "a", "--predictions", tmp_path / "a"]
    assert entitype("evaluate", tagger, gold, *both).status == 2


def written(gold, found):
    errors, scores = Errors.of(gold, found), score(gold, found)
    return "".join(write_text(errors, scores)), "".join(write_html(errors, scores, [], TYPE))


def test_users_text_and_types_stay_text(monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    text, html = written([Sentence([TEXT] * 3, [Span(1, 2, TYPE + "\x1b")])], [[]])
    assert "\x1b" not in text
    assert Page(html).text.count(TEXT) == 5
    assert not {"script", "img"} & {tag for tag, _ in Page(html).elements}


def test_a_long_sentence_is_shown_only_around_the_mistake():
    text, _ = written([Sentence(["a"] * 1000)], [[Span(500, 501, "X")]])
    assert f": … {'a ' * 50}«a»{' a' * 50} …\n" in text


@pytest.mark.parametrize("spans", [[], [Span(0, 1, "X")]])
def test_a_tagger_without_mistakes_is_told_so(spans):
    assert all("Mistakes: none." in out for out in written([Sentence(["a"], spans)], [spans]))


def test_each_row_by_min_score_is_what_that_flag_gives(entitype, tagger, gold, tmp_path):
    whole = json.loads(entitype("evaluate", tagger, gold, "--json").out)
    rows = whole["by_min_score"]
    assert rows[0]["predicted"] == whole["predicted"] > rows[-1]["predicted"]
    for row in {row["predicted"]: row for row in rows}.values():
        flags = "--min-score", row["min_score"]
        own = json.loads(entitype("evaluate", tagger, gold, "--json", *flags).out)
        entitype("tag", tagger, gold, *flags, "--out", out := tmp_path / f"{flags[1]}.jsonl")
        scored = json.loads(entitype("score", gold, out, "--json").out)
        assert own == scored | {"by_min_score": rows}
        assert all(row[key] == scored[key] for key in ("precision", "recall", "predicted"))


def test_the_terminal_and_the_page_show_each_min_score(entitype, tagger, gold, tmp_path):
    files = "--predictions", tmp_path / "both.conll", "--errors-page", tmp_path / "page.html"
    shown = entitype("evaluate", tagger, gold, *files)
    assert shown.out == entitype("score", tmp_path / "both.conll").out
    assert "\n       0.00      50.00   50.00   50.00          8  " in shown.err
    html = (tmp_path / "page.html").read_text()
    assert "precision 50.0% at 0.0, with 8 entities" in html
    assert html.count("<polyline") == 3
