"""What the server answers and what it refuses."""

import json
import socket

import pytest

from entitype.common.errors import InputError
from entitype.formats.output.output_format import OutputFormat
from entitype.runtime.serving.access import Access
from tests.finetune import toy
from tests.runtime.serving.servers import (
    Held,
    answer_on,
    ask,
    connect,
    in_a_thread,
    send,
    wait_until,
)


@pytest.fixture(scope="module")
def port():
    with in_a_thread(body_bytes=1000, text_characters=100, texts=5) as port:
        yield port


def test_offsets_count_code_points_and_every_text_comes_back(port):
    texts = ["🙂 Ada\nleft\u2028", "", 'a "\\n" b']
    ada = {"start": 2, "end": 5, "text": "Ada", "type": "NAME", "score": 0.5}
    assert ask(port, texts).body == [
        {"text": text, "entities": found}
        for text, found in zip(texts, [[ada], [], []], strict=True)
    ]
    assert ask(port, []).body == []
    assert ask(port, '{"texts": ["å"]}'.encode("utf-8-sig")).body[0]["text"] == "å"


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"texts":\n["Ada"', 400, "line 2"),
        (b'{"texts": ["\xe5se"]}', 400, "Byte 12 of the body is not UTF-8"),
        (b'{"texts": ["\\ud83d"]}', 400, "lone surrogate"),
        (b'{"texts": ["\\ude42 Ada"]}', 400, "lone surrogate"),
        (b'["Ada"]', 422, "no JSON object"),
        (b'{"text": "Ada"}', 422, "texts: Field required"),
        (b'{"texts": "Ada"}', 422, "texts: Input should be a valid list"),
        (b'{"texts": ["Ada", null]}', 422, "texts.1: Input should be a valid string"),
        (b'{"texts": [], "min_score": 1}', 422, "min_score: Extra inputs"),
        (["Ada"] * 6, 413, "5 texts"),
        (["a" * 100, "a" * 101], 413, "texts.1 is over the limit of 100 characters"),
        (b" " * 1001, 413, "1,000 bytes"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(port, body, status, message):
    answer = ask(port, body)
    assert answer.status == status
    assert message in answer.body["detail"]


@pytest.mark.parametrize(
    ("header", "sent"),
    [
        (("Content-Length", str(10**12)), b""),
        (("Transfer-Encoding", "chunked"), (b"1f4\r\n" + b" " * 500 + b"\r\n") * 3),
    ],
    ids=["announced", "chunked"],
)
def test_a_large_body_is_refused_before_it_ends(port, header, sent):
    connection = connect(port)
    connection.putrequest("POST", "/tag")
    connection.putheader(*header)
    connection.endheaders(sent)
    assert answer_on(connection).status == 413


def test_a_chunked_body_within_the_limit_is_read(port):
    assert ask(port, iter([b'{"texts":', b'["Ada"]}'])).body[0]["text"] == "Ada"


def test_a_body_that_stalls_gives_its_place_back():
    with in_a_thread(queue=1, body_seconds=0.5) as port:
        assert ask(port, b"{", {"Content-Length": "20"}).status == 408
        assert ask(port, ["Ada"]).status == 200


def test_a_full_queue_refuses_while_the_tagger_is_busy():
    with in_a_thread(tag := Held(), queue=1) as port:
        first = send(port, ["Ada"])
        wait_until(lambda: tag.batches)
        refused = ask(port, ["Mira"])
        assert (refused.status, refused.headers["retry-after"]) == (503, "1")
        assert ask(port, path="/health").body == {"status": "ok"}
        tag.go.set()
        assert answer_on(first).body[0]["text"] == "Ada"
        assert ask(port, ["Mira"]).status == 200


def test_the_rest_of_a_request_is_dropped_when_its_client_leaves():
    with in_a_thread(tag := Held(), queue=1) as port:
        leaving = send(port, ["a" * 70_000] * 5)
        wait_until(lambda: tag.batches)
        leaving.close()
        wait_until(lambda: ask(port, []).status == 200)
        tag.go.set()
        assert ask(port, ["Ada"]).status == 200
    assert list(map(len, tag.batches)) == [1, 1]


def test_a_failing_tagger_gives_an_error_and_the_server_goes_on():
    with in_a_thread(lambda texts: 1 / 0) as port:
        assert [ask(port, ["Ada"]).status for _ in range(2)] == [500, 500]


@pytest.mark.parametrize("path", ["/", "/health", "/openapi.json"])
def test_on_loopback_a_foreign_host_is_refused(port, path):
    hosts = f"localhost:{port}", "[::1]", "example.test", f"localhost.example.test:{port}"
    statuses = [ask(port, headers={"Host": host}, path=path).status for host in hosts]
    assert statuses == [200, 200, 400, 400]
    assert ask(port, ["Ada"], {"Host": "example.test"}).status == 400


def test_another_sites_form_is_refused(port):
    headers = {"Origin": "https://example.test", "Content-Type": "text/plain"}
    assert ask(port, ["Ada"], headers).status == 415


def test_a_token_is_needed_to_tag_and_not_for_the_health_check(monkeypatch):
    monkeypatch.setenv("ENTITYPE_TOKEN", "s3cret\n")
    with in_a_thread() as port:
        for wrong in ("", "Bearer", "Bearer s3cre", "Bearer s3cret2", "Basic s3cret", "Bearer é"):
            assert ask(port, ["Ada"], {"Authorization": wrong}).status == 401
        assert ask(port, ["Ada"], {"Authorization": "Bearer s3cret"}).status == 200
        assert ask(port, path="/health").status == 200
        described = ask(port, path="/openapi.json").body
    assert described["paths"]["/tag"]["post"]["security"] == [{"token": []}]
    assert described["components"]["securitySchemes"]["token"]["scheme"] == "bearer"


def test_the_description_has_every_field_and_no_page_with_foreign_scripts():
    with in_a_thread(output_format=OutputFormat(ids=True, links=True)) as port:
        described = ask(port, path="/openapi.json").body
        body = described["paths"]["/tag"]["post"]["requestBody"]["content"]["application/json"]
        [example] = body["schema"]["properties"]["texts"]["examples"]
        [tagged] = ask(port, example).body
        assert [ask(port, path=path).status for path in ("/docs", "/redoc")] == [404, 404]
    schemas = described["components"]["schemas"]
    assert list(schemas["TextResponse"]["properties"]) == list(tagged)
    assert list(schemas["EntityResponse"]["properties"]) == list(tagged["entities"][0])
    assert "HTTPValidationError" not in json.dumps(described)


def test_beyond_loopback_it_takes_a_token_or_the_flag(entitype, monkeypatch):
    result = entitype("serve", "absent", "--host", "0.0.0.0")
    assert result.status == 2
    assert "ENTITYPE_TOKEN" in result.err
    assert Access.of("0.0.0.0", without_token=True) == ("0.0.0.0", ["*"], "")
    monkeypatch.setenv("ENTITYPE_TOKEN", " ")
    with pytest.raises(InputError, match="--without-token"):
        Access.of("::", without_token=False)
    monkeypatch.setenv("ENTITYPE_TOKEN", "s3cret")
    assert Access.of("0.0.0.0", without_token=False) == ("0.0.0.0", ["*"], "s3cret")


def test_a_taken_port_is_named_before_the_tagger_is_loaded(entitype, port):
    result = entitype("serve", "absent", "--port", port)
    assert result.status == 2
    assert f"Port {port} of 127.0.0.1 cannot be used (Address already in use)" in result.err


def test_small_answers_are_not_held_back():
    with (
        Access.of("localhost", without_token=False).listen(0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_tagger_that_needs_trees_is_refused(entitype, tmp_path):
    corpus = toy.write_corpus(tmp_path / "train.conllu", 10)
    toy.train(tmp_path / "tagger", corpus, "features=word,pos", "parser=none", "epochs=1")
    result = entitype("serve", tmp_path / "tagger", "--port=0")
    assert result.status == 2
    assert "plain text has none" in result.err
