import asyncio

from hypothesis import given
from hypothesis import strategies as st

from entitype.runtime.serving.batcher import Batcher
from tests.runtime.serving.servers import Held, capitals

LONG = "a" * 70_000


def answers(tag, *requests):
    async def together():
        batcher = Batcher(tag)
        return await asyncio.gather(*map(batcher.submit, requests))

    return asyncio.run(together())


def batches_of(*requests):
    (tag := Held()).go.set()
    answers(tag, *requests)
    return tag.batches


@given(st.lists(st.lists(st.sampled_from([0, 10, 1500, 70_000]), max_size=4), max_size=6))
def test_each_request_gets_its_own_texts_in_order(sizes):
    requests = [
        [f"R{request}T{text} " + "." * size for text, size in enumerate(own)]
        for request, own in enumerate(sizes)
    ]
    assert answers(capitals, *requests) == list(map(capitals, requests))


def test_requests_that_wait_share_a_batch():
    assert batches_of(["Ada"], ["Mira"], ["Oslo", "Lyon"]) == [["Ada", "Mira", "Oslo", "Lyon"]]


def test_a_short_request_passes_long_ones_and_shares_no_batch_with_a_long_text():
    assert batches_of([LONG, LONG], [LONG], ["Ada"]) == [["Ada"], [LONG], [LONG], [LONG]]


def test_a_request_of_many_texts_is_tagged_in_parts():
    batches = batches_of(["a" * 500] * 1000, [""] * 10_000, ["Ada"])
    assert "Ada" in batches[0]
    assert max(len("".join(batch)) for batch in batches) <= 60_000
    assert max(map(len, batches)) <= 3000


def test_neither_shorter_requests_nor_an_earlier_huge_one_starve_a_request():
    async def shorter_ones_before():
        batcher = Batcher(capitals)
        batcher.submit([LONG] * 50)
        long = batcher.submit([LONG])
        shorter = [batcher.submit([LONG[:-1]]) for _ in range(50)]
        await long
        return sum(answer.done() for answer in shorter)

    assert asyncio.run(shorter_ones_before()) == 2


def test_a_failure_stays_with_its_request_and_its_text_out_of_the_log(capsys):
    def tag(texts):
        if "Secret" in texts:
            raise KeyError(texts)
        return capitals(texts)

    found = answers(tag, ["Ada"], ["Mira", "Secret"], ["Oslo"])
    assert found == [capitals(["Ada"]), None, capitals(["Oslo"])]
    log = capsys.readouterr().err
    assert log.count("failed with KeyError") == 1
    assert "Secret" not in log
    assert "Mira" not in log
