"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from entitype.formats.output.output_format import OutputFormat
from entitype.formats.results import Entity, TaggedItem
from tests.runtime.serving.servers import PATIENCE, SMALL, ask, in_a_process, in_a_thread

pytestmark = pytest.mark.slow
expect.set_options(timeout=1000 * PATIENCE)

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script>&amp;'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        page.set_default_timeout(1000 * PATIENCE)
        yield page


def tag(page, text):
    page.get_by_label("Type or paste a text").fill(text)
    page.get_by_role("button", name="Tag").click()


def rows(page):
    return [row.locator("th, td").all_text_contents() for row in page.locator("tr").all()]


def test_it_marks_what_a_real_server_finds_and_calls_no_other(page, exported):
    text, called, complaints = "🙂🙂 Ada Berg left Oslo.\n\n  Mira visited Lyon.", [], []
    page.on("request", lambda request: called.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    with in_a_process(SMALL, exported) as (_, port):
        found = ask(port, [text]).body[0]["entities"]
        page.goto(home := f"http://127.0.0.1:{port}/")
        tag(page, text)
        expect(page.get_by_role("status")).to_contain_text(f"{len(found)} entities")
    assert page.locator("#marked").text_content() == text
    assert page.locator("#marked mark").all_text_contents() == [one["text"] for one in found]
    assert rows(page) == [
        ["Entity", "Type", "Score"],
        *([one["text"], one["type"], f"{one['score']:.1%}"] for one in found),
    ]
    assert (called, complaints) == ([home, f"{home}tag"], [])

    page.get_by_role("button", name="Tag").click()
    expect(page.get_by_role("status")).to_have_text("The server does not answer.")
    expect(page.locator("#marked")).to_be_hidden()


def test_markup_stays_text_in_the_text_and_in_types_ids_and_titles(page):
    entity = Entity(len(MARKUP), 2 * len(MARKUP), MARKUP, f"T{MARKUP}", 0.25)
    entity = entity._replace(id=f"I{MARKUP}", title=f"A{MARKUP}", link_score=0.75)
    output_format = OutputFormat(ids=True, links=True)
    with in_a_thread(lambda texts: [TaggedItem(texts[0], [entity], 0)], output_format) as port:
        page.goto(f"http://127.0.0.1:{port}/")
        tag(page, MARKUP * 3)
        expect(page.get_by_role("status")).to_contain_text("1 entity")
    assert page.locator("#marked").text_content() == MARKUP * 3
    assert rows(page) == [
        ["Entity", "Type", "Score", "Id", "Title", "Link score"],
        [MARKUP, f"T{MARKUP}", "25.0%", f"I{MARKUP}", f"A{MARKUP}", "75.0%"],
    ]
    assert (page.title(), page.locator("main img, main script").count()) == ("entitype", 0)


def test_it_asks_for_the_token_and_shows_a_refusal(page, monkeypatch):
    monkeypatch.setenv("ENTITYPE_TOKEN", "s3cret")
    with in_a_thread(text_characters=20) as port:
        page.goto(f"http://localhost:{port}/")
        status, token = page.get_by_role("status"), page.get_by_label("Token")
        expect(token).to_be_hidden()
        tag(page, "Ada left Oslo.")
        expect(status).to_have_text("This server needs its token.")
        for typed, said in (("wrong", "not this server's token"), ("s3cret", "2 entities")):
            token.fill(typed)
            token.press("Enter")
            expect(status).to_contain_text(said)
        page.get_by_label("Type or paste a text").fill("a" * 21)
        page.keyboard.press("Control+Enter")
        expect(status).to_contain_text("over the limit of 20 characters")
