"""What the benchmarks share. Peers import it too, so it loads only the standard library."""

import argparse
import bz2
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
SAMPLE = DATA / "wikipedia" / "enwiki-sample-multistream.xml.bz2"
TYPES = DATA / "types" / "enwiki-titles.tsv.gz"
SCRATCH = ROOT / "runs" / "bench"
CROSSNER = ("ai", "literature", "politics")

_PEERS = ROOT / ".venv" / "peers"
_POLL_SECONDS = 0.02
_POLLS_A_MEMORY_READING = 100  # a reading takes tens of milliseconds from the measured cores
_PAGES_A_STREAM = 100
_SIDE = "from benchmarks.harness import _serve; _serve()"


class Usage(NamedTuple):
    """What a command cost, with all the processes that it started."""

    cpu_seconds: float
    seconds: float
    peak_memory_mb: int
    output: str


def run(command: Sequence[str | Path], *, cores: int = 1) -> Usage:
    """Run a command on this many cores, without a GPU. A failure ends the benchmark."""
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    if len(allowed) < cores:
        sys.exit(f"This benchmark needs {cores} cores.")
    environment = os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        child = subprocess.Popen(
            command,
            stdout=output,
            stderr=errors,
            cwd=ROOT,
            env=environment,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        for poll in count():
            ended, status, used = os.wait4(child.pid, os.WNOHANG)
            if ended:
                break
            if poll % _POLLS_A_MEMORY_READING == 0:
                peak = max(peak, _memory_of_tree(child.pid))
            time.sleep(_POLL_SECONDS)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        if child.returncode:
            sys.exit(f"{errors.read()[-4000:]}\n{' '.join(map(str, command))} failed.")
        # The kernel's peak misses nothing between readings, but it starts from this process's.
        if used.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            peak = max(peak, used.ru_maxrss << 10)
        return Usage(used.ru_utime + used.ru_stime, seconds, peak >> 20, output.read())


def side(
    function: str, *arguments: Any, peer: bool = False, python: Path | None = None, before: str = ""
) -> dict[str, Any]:
    """Call `module.function` of benchmarks/ in a new process on one core.

    It takes JSON values and paths (as text), and returns figures, to which its memory is added.
    `before` is code that the process runs first.
    """
    program = peer_python() if peer else python or sys.executable
    usage = run([program, "-c", before + _SIDE, function, json.dumps(arguments, default=str)])
    return json.loads(usage.output.splitlines()[-1]) | {"peak_memory_mb": usage.peak_memory_mb}


def entitype(*arguments: object) -> str:
    command = [sys.executable, "-m", "entitype.launch", *map(str, arguments)]
    return subprocess.check_output(command, text=True)


def peer_python() -> Path:
    if not (_PEERS / ".installed").exists():
        sys.exit("The peers are not installed. Run `make peers`.")
    return _PEERS / "bin" / "python"


def existing(path: str | Path) -> Path:
    if not Path(path).exists():
        sys.exit(f"This benchmark reads {path}, which is not there. See its --help.")
    return Path(path).resolve()


def crossner(domain: str, role: str) -> Path:
    return existing(DATA / "ner" / f"crossner_{domain}" / f"{role}.conll.gz")


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def matmul_rate() -> float:
    """The operations that a CPU second gives in a large fp32 matrix product."""
    import torch

    left, right = torch.randn(2, 2048, 2048)
    return 2 * 2048**3 / min(cpu_seconds(lambda: left @ right) for _ in range(3))


def report(title: str, figures: Mapping[str, Any]) -> None:
    """Print a result. Nested figures are indented."""
    print(title, *_lines(figures, "  "), "", sep="\n", flush=True)


def against(ratio: float, target: float) -> str:
    return f"{ratio:.3g} (target {target:g}: {'met' if ratio >= target else 'MISSED'})"


def within(figure: float, limit: float) -> str:
    return f"{figure:.3g} (limit {limit:g}: {'met' if figure <= limit else 'MISSED'})"


def dump_arguments(description: str, *, megabytes: float) -> tuple[Path, float, list]:
    """From the command line: a dump, the size to repeat it to, and options for building on it."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--dump", default=SAMPLE, help="a bz2 dump, whose pages are repeated")
    parser.add_argument("--types", default=TYPES)
    parser.add_argument("--tokenizer", default="google-bert/bert-base-cased")
    parser.add_argument("--megabytes", type=float, default=megabytes, help="of XML to start from")
    given = parser.parse_args()
    options = ["--types", existing(given.types), "--tokenizer", given.tokenizer]
    return existing(given.dump), given.megabytes, options


def repeated_dump(source: Path, megabytes: float) -> tuple[Path, int]:
    """A multistream dump of at least this much XML, kept for later runs, and its XML's bytes.

    The source's pages come round again and again, each time under new titles and ids.
    """
    dump = SCRATCH / f"{source.name.split('.')[0]}-{megabytes:g}mb" / "pages-multistream.xml.bz2"
    size_file = dump.with_name("bytes.txt")
    if size_file.exists():
        return dump, int(size_file.read_text())

    xml = bz2.decompress(source.read_bytes())
    pages = re.findall(rb" *<page>.*?</page>\s*?\n", xml, re.DOTALL)
    header, footer = xml[: xml.index(pages[0])], b"</mediawiki>\n"
    size, index = len(header) + len(footer), []
    dump.parent.mkdir(parents=True, exist_ok=True)
    with dump.open("wb") as file:
        file.write(bz2.compress(header))
        while size < megabytes * 1e6:
            stream = bytearray()
            for number in range(len(index), len(index) + _PAGES_A_STREAM):
                copy, place = divmod(number, len(pages))
                title, page = _renamed(pages[place], copy, number + 1)
                index.append(b"%d:%d:%s\n" % (file.tell(), number + 1, title))
                stream += page
            size += len(stream)
            file.write(bz2.compress(stream))
        file.write(bz2.compress(footer))
    dump.with_name("pages-multistream-index.txt.bz2").write_bytes(bz2.compress(b"".join(index)))
    size_file.write_text(str(size))
    return dump, size


def _renamed(page: bytes, copy: int, number: int) -> tuple[bytes, bytes]:
    before, title, after = re.split(rb"</?title>", page, maxsplit=2)
    if copy:  # a qualifier leaves the article's name, and so its mentions, as they were
        title = title[:-1] + b" %d)" % copy if title.endswith(b")") else title + b" (%d)" % copy
    after = re.sub(rb"<id>\d+</id>", b"<id>%d</id>" % number, after, count=1)
    return title, b"%s<title>%s</title>%s" % (before, title, after)


def _memory_of_tree(pid: int) -> int:
    """Bytes, with a page that several processes share counted once."""
    import psutil

    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def _lines(figures: Mapping[str, Any], indent: str) -> list[str]:
    lines = []
    for name, value in figures.items():
        label = f"{indent}{name.replace('_', ' ')}"
        if isinstance(value, Mapping):
            lines += [label, *_lines(value, f"{indent}  ")]
        elif isinstance(value, int | float):
            lines.append(f"{label:<44} {value:{',.0f' if abs(value) >= 100 else '.3g'}}")
        else:
            lines.append(f"{label:<44} {value}")
    return lines


def _serve() -> None:
    module, _, function = sys.argv[1].rpartition(".")
    figures = getattr(import_module(f"benchmarks.{module}"), function)(*json.loads(sys.argv[2]))
    print(f"\n{json.dumps(figures)}")
