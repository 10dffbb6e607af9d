import logging
import os
import subprocess
import sys
import uuid
from types import SimpleNamespace

import pytest

from entitype.pipeline.job.build import build_corpus
from entitype.pipeline.settings import CorpusSettings
from tests.pipeline.wikis import contents, dump, invented_wiki, multistream


@pytest.fixture(scope="session")
def invented(tmp_path_factory):
    """An invented wiki, the settings that build it, and the corpus that one worker makes."""
    folder = tmp_path_factory.mktemp("a wiki's [files]")
    pages, table = invented_wiki()
    (folder / "wiki.xml.bz2").write_bytes(multistream(pages))
    (folder / "types.tsv").write_text(table)
    settings = CorpusSettings(
        dumps=[str(folder / "wiki.xml.bz2")],
        types=[str(folder / "types.tsv")],
        tokenizer="train",
        vocabulary_size=600,
        vocabulary_articles=50,
        max_pieces=128,
        split_bytes=12_000,
        workers=1,
    )
    build_corpus(settings, folder / "corpus")
    changed = ("vocabulary_size", "vocabulary_articles", "max_pieces", "split_bytes")
    return SimpleNamespace(
        xml=dump(pages),
        settings=settings,
        arguments=[
            *(*settings.dumps, "--types", *settings.types, "--tokenizer", "train"),
            *(f"--set={name}={getattr(settings, name)}" for name in changed),
        ],
        corpus=folder / "corpus",
        contents=contents(folder / "corpus"),
    )


@pytest.fixture
def dask_cluster(tmp_path):
    pytest.importorskip("distributed", reason="needs the dask extra")
    file = tmp_path / "scheduler.json"
    common = ["--host=127.0.0.1", "--no-dashboard", f"--scheduler-file={file}"]
    scheduler = ["scheduler", "--port=0", "--dashboard-address=127.0.0.1:0"]
    worker = ["worker", "--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0"]
    nodes = [tmp_path / name for name in ("scheduler", "first", "second")]
    processes = []
    try:
        for node, role in zip(nodes, [scheduler, worker, worker], strict=True):
            node.mkdir()
            processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *role, *common],
                    cwd=node,
                    env=os.environ | {"TMPDIR": str(node)},
                    stderr=subprocess.DEVNULL,
                )
            )
        from distributed import Client

        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, nodes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def s3(monkeypatch):
    """An empty bucket on a loopback server. Beam is as it is before it gets any options."""
    import boto3
    from apache_beam.io.filesystems import FileSystems
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    bucket = f"bucket-{uuid.uuid4().hex}"
    boto3.Session().client("s3").create_bucket(Bucket=bucket)
    FileSystems.set_options(None)
    yield f"s3://{bucket}"
    server.stop()
