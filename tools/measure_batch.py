#!/usr/bin/env python3
"""Runs many small jobs over the models of some folders, and prints the pace and the worker's memory.

Every 50th job reads a file that has been cut short. Needs `cargo build --release`. Run it on an idle machine.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from measure_scale import RELEASE

MODELS = {".glb", ".gltf", ".obj", ".ply", ".stl"}
BROKEN_EVERY = 50
# The list repeats after so many jobs, so that the same models are open at both moments which are compared.
EARLY_JOB = 500


def write_jobs(folder: Path, models: list[Path], arguments: argparse.Namespace) -> None:
    with (folder / "jobs.jsonl").open("w") as jobs:
        for number in range(arguments.jobs):
            model = models[number % EARLY_JOB % len(models)]
            if number % BROKEN_EVERY == BROKEN_EVERY // 2:
                contents, model = model.read_bytes(), folder / f"broken-{number}{model.suffix}"
                model.write_bytes(contents[: len(contents) // 2])
            job = {"scene": str(model), "output": f"out/{number}/{{frame}}.png", "seed": number, "transparent": True}
            print(json.dumps(job | {key: vars(arguments)[key] for key in ("views", "size", "spp")}), file=jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--views", type=int, default=2)
    parser.add_argument("--size", default="64x64")
    parser.add_argument("--spp", type=int, default=4)
    parser.add_argument("--kadray", type=Path, default=RELEASE / "kadray")
    arguments = parser.parse_args()
    files = (path.resolve() for folder in arguments.folders for path in folder.rglob("*"))
    models = sorted(path for path in files if path.suffix.lower() in MODELS)
    with tempfile.TemporaryDirectory() as name:
        write_jobs(Path(name), models, arguments)
        started = time.perf_counter()
        command = [arguments.kadray.resolve(), "batch", "jobs.jsonl", "--quiet"]
        output = subprocess.run(command, cwd=name, capture_output=True, text=True, check=False).stdout
        hours = (time.perf_counter() - started) / 3600
    log = [json.loads(line) for line in output.splitlines()]
    done = [line for line in log if line["status"] == "ok"]
    print(f"{len(models)} models, {dict(Counter(line['status'] for line in log))}, {3600 * hours:.0f} s")
    print(f"{len(done) / hours:,.0f} models and {sum(line['images'] for line in done) / hours:,.0f} views an hour")
    for last in (EARLY_JOB, arguments.jobs):
        # What is resident depends on which models are open, so a whole round of them is looked at too.
        megabytes = [line["resident_bytes"] / 1e6 for line in done if last - len(models) < line["line"] <= last]
        mean, most = sum(megabytes) / len(megabytes), max(megabytes)
        print(f"After job {last}: {megabytes[-1]:.1f} MB; in that round {mean:.1f} on average, {most:.1f} at most")


if __name__ == "__main__":
    main()
