"""However and wherever the job runs, it gives the rows of one local worker."""

import bz2
import gzip
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from apache_beam.io.filesystem import FileMetadata
from apache_beam.io.localfilesystem import LocalFileSystem

from entitype.common.errors import InputError
from entitype.common.lease import lease
from entitype.pipeline.cli import parse_task, split_arguments
from entitype.pipeline.job.build import run_phase
from entitype.pipeline.job.runners.wheel import REQUIREMENTS, write_worker_wheel
from entitype.pipeline.settings import PHASES
from tests.pipeline.wikis import FOOTER, build, contents, dump, page, run


def test_two_workers_give_the_rows_and_vocabulary_of_one(invented, tmp_path):
    done = run(*invented.arguments, "--out", tmp_path, "--workers", 2, "--job_name", "by-beam")
    assert done.returncode == 0, done.stderr
    assert "120 articles" in done.stdout
    assert contents(tmp_path) == invented.contents


def test_workers_of_a_process_that_has_used_beam_give_them_too(invented, tmp_path):
    build(invented.settings, tmp_path, workers=2)
    assert contents(tmp_path) == invented.contents


@pytest.mark.parametrize("form", ["one stream", "plain", "gzip parts"])
def test_any_form_and_split_size_gives_the_rows_of_the_multistream_file(invented, tmp_path, form):
    xml = invented.xml
    first, middle = xml.index(b"  <page>"), xml.index(b"  <page>", len(xml) // 3)
    files = {
        "one stream": [bz2.compress(xml, 1)],
        "plain": [xml],
        "gzip parts": map(
            gzip.compress, [xml[:middle] + FOOTER.encode(), xml[:first] + xml[middle:]]
        ),
    }
    for number, content in enumerate(files[form], 9):
        (tmp_path / f"part{number}").write_bytes(content)
    (tmp_path / "part-index.txt.bz2").write_bytes(bz2.compress(b"600:10:Orla: The Film\n"))
    size = 3000 if form == "one stream" else 10**6
    manifest = build(
        invented.settings, tmp_path / "out", dumps=[f"{tmp_path}/part*"], split_bytes=size
    )
    assert contents(tmp_path / "out") == invented.contents
    assert len(manifest["shards"]["train"]) >= {"one stream": 4, "plain": 1, "gzip parts": 2}[form]


def test_array_tasks_in_any_order_give_the_same_rows(invented, tmp_path):
    settings = invented.settings.model_copy(update={"scratch": str(tmp_path / "node")})
    out = tmp_path / "out"
    with pytest.raises(InputError, match="has no plan yet"):
        run_phase(settings, out, "extract")
    for phase in PHASES:
        if not phase.parallel:
            run_phase(settings, out, phase.name)
            continue
        with lease(out, "task-1"):
            for index in (2, 0):
                run_phase(settings, out, phase.name, (index, 3))
        if not phase.optional:
            with pytest.raises(InputError, match=f"phase {phase.name} .* has not ended"):
                run_phase(settings, out, "finish")
        done = run(
            *invented.arguments,
            "--out",
            out,
            "--phase",
            phase.name,
            "--task",
            "1/3",
            f"--set=scratch={settings.scratch}",
            "--workers=1",
        )
        assert done.returncode == 0, done.stderr
        with pytest.raises(InputError, match=r"other settings: seed \(0, now 1\)"):
            run_phase(settings.model_copy(update={"seed": 1}), out, "annotate")
    assert contents(out) == invented.contents
    (copy,) = (tmp_path / "node").glob("*/*/keys.bin")
    assert copy.parent.name == invented.contents["catalog"]
    with pytest.raises(InputError, match="no plan yet for these inputs and settings"):
        run_phase(settings.model_copy(update={"seed": 1}), out, "annotate")


@pytest.mark.slow
def test_two_dask_workers_give_the_same_rows_and_the_same_errors(invented, dask_cluster, tmp_path):
    address, nodes = dask_cluster
    options = "--runner=DaskRunner", f"--dask_client_address={address}"
    build(invented.settings, tmp_path / "out", *options, split_bytes=3000)
    assert contents(tmp_path / "out") == invented.contents
    assert all(list(node.glob("entitype-catalogs-*/*/keys.bin")) for node in nodes)

    (tmp_path / "cut.xml").write_bytes(dump([page("A", "Some text.")] * 2)[:-40])
    with pytest.raises(InputError, match=r"cut\.xml is cut short"):
        build(invented.settings, tmp_path / "cut", *options, dumps=[str(tmp_path / "cut.xml")])


class Store(LocalFileSystem):
    """A Beam file system of our own, which only Beam can reach: store:///a is the file /a."""

    @classmethod
    def scheme(cls):
        return "store"

    def _list(self, prefix):
        for found in super()._list(
            prefix[8:] if Path(prefix[8:]).is_dir() else str(Path(prefix[8:]).parent)
        ):
            yield FileMetadata(f"store://{found.path}", found.size_in_bytes)

    def _url_dirname(self, url):
        return url.rpartition("/")[0]

    def create(self, path, *more, **options):
        return super().create(path[8:], *more, **options)

    def open(self, path, *more, **options):
        return super().open(path[8:], *more, **options)

    def exists(self, path):
        return super().exists(path.removeprefix("store://"))

    def mkdirs(self, path):
        super().mkdirs(path[8:])

    def metadata(self, path):
        return FileMetadata(path, self.size(path))

    def size(self, path):
        return super().size(path.removeprefix("store://"))

    def rename(self, sources, destinations):
        super().rename([one[8:] for one in sources], [one[8:] for one in destinations])

    def delete(self, paths):
        for path in paths:
            Path(path[8:]).unlink()


def test_inputs_and_output_can_be_on_a_beam_file_system(invented, tmp_path):
    for name in (*invented.settings.dumps, *invented.settings.types):
        (tmp_path / Path(name).name).write_bytes(Path(name).read_bytes())
    store = f"store://{tmp_path}"
    inputs = {"dumps": [f"{store}/wiki*.bz2"], "types": [f"{store}/types.tsv"]}
    for _ in range(2):
        build(invented.settings, f"{store}/out", **inputs, scratch=str(tmp_path / "node"))
        assert contents(tmp_path / "out") == invented.contents


@pytest.mark.slow
def test_the_worker_wheel_holds_all_that_a_task_needs_and_no_torch(invented, tmp_path):
    install = [
        "-m",
        "pip",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        "--target",
        tmp_path / "site",
    ]
    subprocess.run([sys.executable, *install, write_worker_wheel(tmp_path)], check=True)
    program = """
import runpy, sys
try:
    runpy.run_module("entitype.pipeline", run_name="__main__")
finally:
    ours = [module for name, module in sys.modules.items() if name.startswith("entitype.")]
    assert all(module.__file__.startswith(sys.path[1]) for module in ours)
    assert "torch" not in sys.modules
"""
    done = subprocess.run(
        [sys.executable, "-c", program, *invented.arguments, "--workers=1", "--out=out"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
    )
    assert done.returncode == 0
    assert contents(tmp_path / "out") == invented.contents


def test_the_worker_requirements_are_the_projects_and_cover_what_tasks_import():
    root = Path(__file__).parents[2]
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    needs = REQUIREMENTS.read_text().splitlines()[1:]
    assert set(needs) < set(project)

    program = "import sys, entitype.pipeline.job.steps; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    for requirement in set(project) - set(needs):
        assert re.match(r"[\w-]+", requirement)[0].replace("-", "_") not in imported


def test_beams_options_are_told_from_the_dumps():
    arguments = ["a.xml", "--runner=X", "b.xml", "--temp_location", "gs://t", "--streaming"]
    assert split_arguments(arguments) == (["a.xml", "b.xml"], [arguments[1], *arguments[3:]])


@pytest.mark.parametrize(("task", "phase"), [("3/3", "extract"), ("1", "extract"), ("0/2", "plan")])
def test_a_wrong_task_is_refused(task, phase):
    with pytest.raises(InputError, match="--task"):
        parse_task(task, phase)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--tokenzier=train", "--tokenzier=train is no option"),
        ("--runner=Nope", "runner Nope is not available"),
        ("--direct_num_workers=x", "Wrong Beam option"),
    ],
)
def test_a_mistyped_option_is_refused_before_any_work(invented, tmp_path, option, message):
    with pytest.raises(InputError, match=message):
        build(invented.settings, tmp_path / "out", option)
    assert not (tmp_path / "out").exists()
