"""Builds, compiles and times, for the demo and the benchmark."""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from toolchain import CACHE, ROOT, digest

Command = Sequence[str | Path]

CORES = len(os.sched_getaffinity(0))
# The stock link's best setting.
STOCK_JOBS = f"-fsycl-max-parallel-link-jobs={CORES}"


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the largest process, as the kernel counts it.
    peak_bytes: int


def run_count(text: str) -> int:
    """Reads the value of `--runs`."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runs", type=run_count, default=5, metavar="N", help="timed runs of syclink (default: 5)")
    parser.add_argument("--stock-runs", type=run_count, default=2, metavar="N", help="of the stock link (default: 2)")


def stock_rounds(runs: int, stock_runs: int) -> set[int]:
    """The rounds in which the stock link runs too, spread evenly among syclink's."""
    return {number * runs // stock_runs for number in range(stock_runs)}


def fail(command: Command, what: str) -> SystemExit:
    return SystemExit(f"error: {what}: {shlex.join(map(str, command))}")


def output_of(command: Command, folder: Path | None = None) -> str:
    result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.stderr.write(result.stdout)
        raise fail(command, f"exit status {result.returncode}")
    return result.stdout


def quiet(command: Command) -> Command:
    return ["sh", "-c", 'exec "$@" > /dev/null 2>&1', "sh", *command]


def timed(command: Command, variables: Mapping[str, str] | None = None, exit_status: int = 0) -> Cost:
    start = time.perf_counter()
    process = os.posix_spawnp(command[0], tuple(command), {**os.environ, **(variables or {})})
    _, status, usage = os.wait4(process, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != exit_status:
        raise fail(command, f"exit status {os.waitstatus_to_exitcode(status)}")
    return Cost(seconds, usage.ru_maxrss * 1024)


def cargo_build(*arguments: str) -> Path:
    """The program that this builds. Cargo shows its own errors."""
    command = ["cargo", "build", *arguments, "--message-format=json-render-diagnostics"]
    result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        raise fail(command, f"exit status {result.returncode}")
    return next(Path(it["executable"]) for it in map(json.loads, result.stdout.splitlines()) if it.get("executable"))


def build_syclink() -> Path:
    return cargo_build("--release", "--package", "syclink")


def compiled(source: Path, flags: Sequence[str]) -> Path:
    """The object of a source that includes no file of ours, cached by content."""
    command = ["icpx", "-fsycl", "-fPIC", "-c", source.name, *flags]
    key = digest([output_of(["icpx", "--version"]), source.read_text(), *command])
    result = CACHE / "objects" / f"{source.stem}-{key}.o"
    if not result.exists():
        print(f"Compiling {shlex.join([source.name, *flags])}", file=sys.stderr)
        result.parent.mkdir(parents=True, exist_ok=True)
        partial = result.with_suffix(f".{os.getpid()}.o")
        output_of([*command, "-o", partial], source.parent)
        partial.replace(result)
    return result


def check_prints_ok(program: Path) -> str:
    printed = output_of([program])
    if not printed.startswith("ok"):
        raise fail([program], f"printed {printed!r} in place of 'ok'")
    return printed
