"""The whole corpus in one `spirvgen -j2`, beside llc on each file, two at a time."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools import builds
from tools.benchmark.report import Row, milliseconds, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.turns import best_times, llc_command, output_of

JOBS = 2
_LLC = f"llc-22 -O0, {JOBS} at a time"

# Compiles files into a folder.
Batch = Callable[[Sequence[Path], Path], None]


def measure(settings: Settings) -> list[Row]:
    files = [settings.ir(program) for program in settings.programs]
    batches: dict[str, Batch] = {
        f"spirvgen -j{JOBS}, {kind}": partial(_spirvgen, settings.build(kind)) for kind in builds.KINDS
    }
    batches[_LLC] = _llc
    written: dict[str, int] = {}

    def wall_time(name: str, batch: Batch) -> float:
        with tempfile.TemporaryDirectory(prefix="spirvgen-batch-") as folder:
            start = time.perf_counter()
            batch(files, Path(folder))
            seconds = time.perf_counter() - start
            written[name] = sum(module.stat().st_size > 0 for module in Path(folder).glob("*.spv"))
        return seconds

    best = best_times({name: partial(wall_time, name, batch) for name, batch in batches.items()}, settings.repeats)
    lines = ([name, written[name], milliseconds(seconds), seconds / best[_LLC]] for name, seconds in best.items())
    title = f"A batch of {len(files)} files, wall time, best of {settings.repeats}"
    print_table(title, ["", "modules written", "ms", "ratio"], lines)
    ours = f"spirvgen -j{JOBS}, {builds.COMPILED}"
    return [
        Row(f"the corpus in one {ours}", _LLC, best[ours] / best[_LLC] if written[ours] == len(files) else None, 0.8)
    ]


def _spirvgen(build: builds.Build, files: Sequence[Path], folder: Path) -> None:
    output_of(build.script, f"-j{JOBS}", *files, "-o", folder)


def _llc(files: Sequence[Path], folder: Path) -> None:
    llc = llc_command()
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda file: output_of(*llc, file, "-o", folder / f"{file.stem}.spv"), files))
