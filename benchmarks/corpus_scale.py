"""A dump against ten times that dump: the time to build a corpus, and a worker's peak memory.

What each step takes for a further megabyte gives its longest task for English Wikipedia, up to
pretraining's data cache. The steps that grow with the titles, and not with the text, are in
`catalog_scale` and `name_table`.
"""

import shutil
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks import english
from benchmarks.harness import DATA, SCRATCH, dump_arguments, existing, repeated_dump, report, side
from entitype.common.memory import collector_paused
from entitype.pipeline import storage
from entitype.pipeline.job import build as job
from entitype.pipeline.job.steps import WORK_OF
from entitype.pipeline.job.workspace import Workspace
from entitype.pipeline.settings import CorpusSettings

ITEMS = DATA / "wikidata" / "items-100.json.bz2"
FOLDER = SCRATCH / "corpus-scale"

_GROWING_WITH_TITLES = ("tables", "wikidata", "titles")
_SHARE_CHOSEN = 0.1  # about what the recipe `english` reads


def build(dump: str, types: str, tokenizer: str) -> dict:
    """With one worker, the job and the worker are one process, so this is its memory."""
    seconds: Counter[str] = Counter()
    for product, work in WORK_OF.items():
        WORK_OF[product] = _timed(work, seconds, product)
    job.make_plan = _timed(job.make_plan, seconds, "plan")
    job.finish = _timed(job.finish, seconds, "finish")
    inputs = {"dumps": [dump], "types": [types], "wikidata": str(ITEMS), "tokenizer": tokenizer}
    job.build_corpus(CorpusSettings(**inputs, workers=1), FOLDER / "corpus")
    spent, workspace = time.process_time(), Workspace(str(FOLDER / "corpus"))
    for file in storage.listing(workspace.out, "work/pages/*.articles"):
        # With `--tokenizer train`, the task `sample` reads these too.
        _timed(list, seconds, "reading for a vocabulary")(workspace.tables(file, ["key", "text"]))
    stored = {
        f"{name}_mb": sum(path.stat().st_size for path in (FOLDER / "corpus" / name).rglob("*"))
        / 1e6
        for name in ("data", "work")
    }
    return {"cpu_seconds": spent, **stored, "steps": seconds}


def fill_caches() -> dict:
    """The passes are shared out by shard. One process does the rest, such as adding up counts."""
    from entitype.common.shards import Corpus
    from entitype.common.tensors.backbone import Backbone
    from entitype.pretrain import settings
    from entitype.pretrain.data import cache, parts
    from entitype.pretrain.data.selection import Selection
    from entitype.pretrain.run.plan import TrainingPlan
    from entitype.pretrain.run.signals import StopRequest

    passes, fixed, rest = Counter[str](), Counter[str](), Counter[str]()
    run, begin = parts.Passes.run, Selection.__init__
    parts.Passes.run = lambda self, title, *more: _timed(run, passes, title)(self, title, *more)

    def begin_whole(self, *arguments, **named) -> None:
        begin(self, *arguments, **named)
        self._counts.fill(0)  # or the first counts would pay for its pages

    # These cost the same for any corpus, and their noise would be multiplied by thousands.
    Backbone.__init__ = _timed(Backbone.__init__, fixed, "backbone")
    Selection.__init__ = _timed(begin_whole, fixed, "table of counts")
    tokens = round(_SHARE_CHOSEN * Corpus.open(FOLDER / "corpus").total("pieces"))
    for config, name in (("mini", "rest of caching rows"), ("transformer", "rest of choosing")):
        chosen = settings.load(config, [f"data_cache={FOLDER / 'cache'}", f"tokens={tokens}"])
        plan = TrainingPlan.make(chosen, FOLDER / "corpus", FOLDER / "unused")
        rest[name] = passes.total() + fixed.total()
        with collector_paused():
            _timed(cache.prepare_cache, rest, name)(plan, StopRequest())
        rest[name] -= passes.total() + fixed.total()
    return {"passes": passes, "rest": rest}


def _timed(work: Callable, seconds: Counter[str], name: str) -> Callable:
    def timed(*arguments, **named):
        started = time.process_time()
        result = work(*arguments, **named)
        seconds[name] += time.process_time() - started
        return result

    return timed


def _longest(small: dict, large: dict, sizes: list[int]) -> dict[str, float]:
    def grown(kind: str, name: str, tasks: int) -> float:
        rate = max(0, large[kind][name] - small[kind][name]) / (sizes[1] - sizes[0])
        return (large[kind][name] + rate * (english.XML_BYTES - sizes[1])) / tasks

    steps = {
        name: grown("steps", name, english.tasks_of(name) if name in WORK_OF else 1)
        for name in large["steps"]
        if name not in _GROWING_WITH_TITLES
    }
    return {
        **steps,
        "items": large["steps"]["items"] * english.SPLIT_BYTES / ITEMS.stat().st_size,
        **{n.lower(): grown("passes", n, english.tasks_of("shards")) for n in large["passes"]},
        **{name: grown("rest", name, 1) for name in large["rest"]},
    }


def main() -> None:
    source, megabytes, options = dump_arguments(__doc__, megabytes=28)
    existing(ITEMS)

    def measure(dump: Path, *, with_caches: bool = True) -> tuple[dict, dict]:
        shutil.rmtree(FOLDER, ignore_errors=True)
        built = side("corpus_scale.build", dump, *options[1::2])
        caches = side("corpus_scale.fill_caches") if with_caches else {}
        shutil.rmtree(FOLDER)
        return built, caches | {"steps": built.pop("steps")}

    measure(repeated_dump(source, 0.1)[0], with_caches=False)  # compiles the kernels
    dumps, sizes = zip(*(repeated_dump(source, megabytes * n) for n in (1, 10)), strict=True)
    (small, large), times = zip(*map(measure, dumps), strict=True)
    figures = {
        "once": {"xml_mb": sizes[0] / 1e6, **small},
        "ten_times": {"xml_mb": sizes[1] / 1e6, **large},
    }
    for name, limit in (("cpu_seconds", 11), ("peak_memory_mb", 1.3)):
        ratio = large[name] / small[name]
        verdict = "met" if ratio <= limit else "MISSED"
        figures[f"ratio_of_{name}"] = f"{ratio:.3g} (limit {limit:g}: {verdict})"
    further = large["cpu_seconds"] - small["cpu_seconds"]
    figures["further_mb_per_cpu_second"] = (sizes[1] - sizes[0]) / 1e6 / further
    figures |= english.longest_tasks(_longest(*times, sizes))
    report("Building a corpus, at one and ten times the size", figures)


if __name__ == "__main__":
    main()
