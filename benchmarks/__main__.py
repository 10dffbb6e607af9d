"""Run the benchmarks in turn. One that fails does not stop the rest."""

import subprocess
import sys

from benchmarks.harness import ROOT

# Most of these need pretrained encoders, and long training. The large sample's needs an older
# checkout.
LEFT_OUT = {
    "harness",
    "deploying",
    "english",
    "large_sample",
    "fast_tagger",
    "student",
    "serving",
    "by_names",
    "by_names_plot",
    "calibration",
    "linking",
    "lists",
}
# At their full size they need 40 and 20 GB of disk.
OPTIONS = {"catalog_scale": ["--scale=0.1"], "name_table": ["--scale=0.1"]}


def main() -> None:
    names = {path.stem for path in ROOT.glob("benchmarks/[a-z]*.py")} - LEFT_OUT
    failed = []
    for name in sorted(names):
        command = [sys.executable, "-m", f"benchmarks.{name}", *OPTIONS.get(name, [])]
        if subprocess.run(command, cwd=ROOT).returncode:
            failed.append(name)
    if failed:
        sys.exit(f"These benchmarks failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
