import csv
import json
from html.parser import HTMLParser

from entitype.formats.output.output_format import OutputFormat
from entitype.formats.output.tagged import write_tagged
from entitype.formats.results import Entity, TaggedItem

TEXT = '=1+1 <script>alert("x")</script> &amp; \x1b[2J\u2028{{ 7 * 7 }}'
TYPE = '"><img src=x>'
TAGGED = [
    TaggedItem(TEXT, [Entity(0, 13, TEXT[:13], TYPE, 0.25)], 1, fields={"text": TEXT}),
    TaggedItem("", [], 2, fields={"text": ""}),
]


def written(to):
    return "".join(write_tagged([TAGGED], OutputFormat(to, types=[TYPE], for_terminal=True)))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_users_text_and_types_stay_text_in_a_page():
    page = Page(written("html"))
    assert TEXT in page.text
    assert not {"script", "img"} & {tag for tag, _ in page.elements}
    assert [attrs["data-type"] for tag, attrs in page.elements if tag == "mark"] == [TYPE]


def test_users_text_stays_text_in_a_sheet():
    _, row = csv.reader(written("csv").splitlines())
    assert row == ["1", "0", "13", "'=1+1 <script>", TYPE, "0.25"]


def test_users_text_cannot_steer_a_terminal(monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    assert "\x1b" not in written("text")
    assert written("text").startswith(f"[=1+1 <script> {TYPE}]alert")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert written("text").startswith("\x1b[36m[")
    assert "\x1b[2J" not in written("text")


def test_each_text_is_one_line_of_json_however_lines_are_split():
    assert [json.loads(line)["text"] for line in written("jsonl").splitlines()] == [TEXT, ""]
