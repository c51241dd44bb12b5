"""The whole `matchflow analyze` command: seconds, CPU seconds and the peak memory of all processes.

python benchmarks/analyze.py mcm/Wimbledon_featured_matches.csv --times 10
python benchmarks/analyze.py sequences --runs 1 --suffix .parquet
"""

import argparse
import contextlib
import csv
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

# The engine's libraries, and the input parsed and written out again.
FLOOR = """
import pathlib, sys, numpy, onnxruntime, polars
source = pathlib.Path(sys.argv[1])
for file in source.glob("*.csv*") if source.is_dir() else [source]:
    polars.read_csv(file, infer_schema=False).write_csv(sys.argv[2])
"""


def peak_memory(process: psutil.Process, ended: threading.Event) -> int:
    peak = 0
    while not ended.wait(0.25):
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
    return peak


def run(source: Path, out: Path) -> tuple[float, float, float, str]:
    command = [sys.executable, "-m", "stream_app", "analyze", source, "--out", out]
    before, began, ended = os.times(), time.perf_counter(), threading.Event()
    with tempfile.TemporaryFile("w+") as log, ThreadPoolExecutor(1) as watcher:
        process = subprocess.Popen([*command, "--data-dir", out.parent], stderr=log)
        peak = watcher.submit(peak_memory, psutil.Process(process.pid), ended)
        try:
            process.wait()
        finally:
            ended.set()
        seconds, after = time.perf_counter() - began, os.times()
        log.seek(0)
        said = log.read()
    if not out.exists():
        sys.exit(said)
    out.unlink()
    cpu = sum(after[2:4]) - sum(before[2:4])
    points = next(line for line in said.splitlines() if line.startswith("Wrote")).split()[1]
    return seconds, cpu, peak.result() / 1e6, points


def floor(source: Path, out: Path) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", FLOOR, source, out], check=True)
    return time.perf_counter() - began


def multiplied(source: Path, times: int, folder: Path) -> Path:
    """A CSV's rows that many times over, under new ids in its first column."""
    with source.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    larger = folder / f"{times}-times-{source.name}"
    with larger.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        for copy in range(times):
            # Another year keeps a Grand Slam id readable, and so keeps the work the same.
            ids = {row[0]: row[0].replace("2023", str(2023 + copy), 1) for row in rows}
            ids = {old: new if new != old else f"{old}-{copy}" for old, new in ids.items()}
            writer.writerows([ids[row[0]] if copy else row[0], *row[1:]] for row in rows)
    return larger


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--times", type=int, help="also a CSV that many times the size")
    parser.add_argument("--suffix", default=".csv", choices=[".csv", ".parquet", ".jsonl"])
    asked = parser.parse_args()
    print("| Input | Points | Seconds (range) | CPU seconds | Peak MB | Floor, seconds |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        larger = [multiplied(asked.source, asked.times, Path(name))] if asked.times else []
        for source in (asked.source, *larger):
            runs = [run(source, Path(name, f"out{asked.suffix}")) for _ in range(asked.runs)]
            seconds, cpu, peaks, points = zip(*runs, strict=True)
            least = statistics.median(floor(source, Path(name, "copy")) for _ in runs)
            print(
                f"| {source.name} | {points[0]} | {statistics.median(seconds):.2f} "
                f"({min(seconds):.2f}-{max(seconds):.2f}) | {statistics.median(cpu):.2f} "
                f"| {max(peaks):.0f} | {least:.2f} |"
            )


if __name__ == "__main__":
    main()
