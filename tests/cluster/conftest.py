import os
import subprocess
import sys
from hashlib import sha1

import pytest

from tests.cluster.hosts import SCRIPT, Cluster
from tests.launch.toy import AWKWARD, ENTITYPE, write_inputs

SLURM = """
[slurm]
partition = "test"
account = "nlp"
time = "30:00"
corpus.tasks = 3
pretrain.nodes = 2
"""


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    assert os.geteuid() == 0, "the test cluster needs root"
    folder = tmp_path_factory.mktemp("cluster") / "shared"
    subprocess.run([SCRIPT, "start", folder], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ENTITYPE_CACHE", "/tmp/cache")  # on each node's own disk
        patch.setenv("no_proxy", "127.0.0.1")
        yield Cluster(folder)
    subprocess.run([SCRIPT, "stop", folder], check=True)


def write_project(folder):
    recipe = write_inputs(folder) / "recipe.toml"
    recipe.write_text(recipe.read_text() + SLURM)
    return folder


@pytest.fixture
def project(cluster, request):
    """The toy recipe and its inputs, in a folder that every host sees."""
    yield write_project(cluster.folder / request.node.name / AWKWARD)
    cluster.run("head", "scancel", "--me")
    cluster.wait_until_idle()


@pytest.fixture(scope="session")
def local_run(cluster):
    """The toy recipe, run without Slurm."""
    folder = write_project(cluster.folder / "local")
    cluster.run("head", ENTITYPE, "run", "recipe.toml", cwd=folder)
    return folder / "run"


@pytest.fixture(scope="session")
def slurm_run(cluster):
    """The same through Slurm, with three taggers and a downloaded dump: its folder and its jobs."""
    folder = write_project(cluster.folder / AWKWARD)
    dump = (folder / "dump.xml.bz2").read_bytes()
    served = folder / "mirror" / "xxwiki" / "20250601"
    served.mkdir(parents=True)
    name = "xxwiki-20250601-pages-articles-multistream.xml.bz2"
    (folder / "dump.xml.bz2").rename(served / name)
    (served / "xxwiki-20250601-sha1sums.txt").write_text(f"{sha1(dump).hexdigest()}  {name}\n")
    (folder / "news.txt").write_text("".join(f"Ada met {n} people in Oslo.\n" for n in range(30)))
    (folder / "site.toml").write_text(
        """
        download = { wiki = "xxwiki", mirror = "http://127.0.0.1:8000" }
        corpus.dumps = []
        taggers.graph = { model = "syn-lstm-crf", features = ["word", "encoder", "names"] }
        taggers.student = { teacher = "plain", text = "news.txt" }
        slurm.download.partition = "other"  # node1 alone, where the mirror is
        """
    )
    server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", "--directory=mirror"]
    cluster.run("node1", "sh", "-c", '"$@" >/dev/null 2>&1 &', "-", *server, cwd=folder)
    jobs = cluster.submit(folder, "--config=site.toml")
    cluster.wait_until_idle()
    fields = ("State", "NodeList", "Partition", "Account", "TimeLimit")
    return folder / "run", {
        name: {field: cluster.job(job, field) for field in fields} for name, job in jobs.items()
    }
