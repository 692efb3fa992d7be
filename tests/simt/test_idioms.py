"""Everyday CUDA gives what CUDA defines. expected.tsv comes from a host thread for each lane (cuda.h)."""

import functools
from pathlib import Path

import numpy as np
import pytest

from tools.drivers import ALL_DRIVERS
from tools.fuzzers.simt.program import emit_llvm
from tools.fuzzers.simt.subject import Subject

FOLDER = Path(__file__).parent
GIVEN = ((np.arange(256, dtype=np.uint32) * np.uint32(2654435761) + 12345 >> 12) % 1000).astype(np.int32)
ROWS = [row.split("\t") for row in (FOLDER / "expected.tsv").read_text().splitlines()]


@functools.cache
def ir(level):
    return emit_llvm((FOLDER / "cuda.h").read_text() + (FOLDER / "idioms.cu").read_text(), "cuda", level)


@pytest.mark.parametrize(("level", "way"), [("O2", "device"), ("O0", "plain")])
@pytest.mark.parametrize("driver_name", ALL_DRIVERS)
def test_idioms(device_named, driver_name, level, way):
    device, wrong = device_named(driver_name), []
    device.load(Subject(way).compile(ir(level), [name for name, _, _ in ROWS], device.target))
    for name, block, expected in ROWS:
        out, _ = device.launch(name, (np.full(256, -9, np.int32), GIVEN), list(map(int, block.split())), 2)
        if list(out) != list(map(int, expected.split())):
            wrong.append(name)
    assert not wrong
