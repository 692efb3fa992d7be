"""One small file in a new process, beside a process that only imports what spirvgen depends on."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

from tools import builds
from tools.benchmark.report import Row, milliseconds, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.turns import best_times, time_process

_SMALL_FILE = builds.ROOT / "examples/saxpy.ll"
_IMPORTS = "import llvmlite.binding, construct"
_STARTS_A_REPEAT = 10  # a start is short, and its time varies much


def measure(settings: Settings) -> list[Row]:
    rows, lines, starts = [], [], _STARTS_A_REPEAT * settings.repeats
    with tempfile.TemporaryDirectory(prefix="spirvgen-cold-") as folder:
        for kind in builds.KINDS:
            build = settings.build(kind)
            contenders = {
                "ours": partial(time_process, build.script, _SMALL_FILE, "-o", Path(folder) / "module.spv"),
                "imports": partial(time_process, build.python, "-P", "-c", _IMPORTS),
            }
            best = best_times(contenders, starts)
            ratio = best["ours"] / best["imports"] if len(best) == len(contenders) else None
            lines.append([kind, *(milliseconds(best[name]) if name in best else None for name in contenders), ratio])
            rows.append(Row(f"one small file, cold, {kind}", _IMPORTS, ratio, 1.3))
    print_table(f"A cold {_SMALL_FILE.name}, best of {starts}", ["", "ms", "the imports' ms", "ratio"], lines)
    return rows
