import sys

import pyarrow.parquet as pq
import pytest

from entitype.launch.chain.slurm import SCRIPTS
from tests.finetune import toy
from tests.finetune.typed_table import typed_table
from tests.launch.toy import AWKWARD

pytestmark = pytest.mark.cluster


def test_an_array_between_its_plan_and_finish_gives_the_rows_of_one_process(cluster, entitype):
    (folder := cluster.folder / "tag" / AWKWARD).mkdir(parents=True)
    toy.train(folder / "tagger", toy.write_corpus(folder / "train.conllu"))
    pq.write_table(typed_table(3000), folder / "in.parquet")
    python = f"ENTITYPE_PYTHON={sys.executable}"

    def submit(phase, *options):
        arguments = "tagger", "in.parquet", "--to=parquet", "--out=out/", f"--phase={phase}"
        job = ["sbatch", "--parsable", *options, SCRIPTS / "tag.sbatch", *arguments]
        return cluster.run("head", "env", python, *job, cwd=folder).stdout.strip()

    plan = submit("plan")
    array = submit(
        "tag", "--array=0-1", f"--dependency=afterok:{plan}", "--kill-on-invalid-dep=yes"
    )
    finish = submit("finish", f"--dependency=afterany:{array}")
    cluster.wait_until_idle()
    assert cluster.job(f"{plan},{array},{finish}", "State") == ["COMPLETED"] * 4
    assert all("to do" in (folder / f"slurm-{array}_{n}.out").read_text() for n in (0, 1))

    entitype("tag", folder / "tagger", folder / "in.parquet", "--out", folder / "one.parquet")
    sharded, whole = (pq.read_table(folder / name) for name in ("out", "one.parquet"))
    assert (sharded.schema, sharded.to_pylist()) == (whole.schema, whole.to_pylist())
