"""Random expressions match numpy bit for bit. SPIRVGEN_MATRIX_SEEDS=FIRST:LAST runs more than the usual few."""

import functools
import os

import numpy as np
import pytest

from tests.matrix.programs import TURNS, Program, module_of
from tests.support import compile_ir
from tools.drivers import Launch

SEEDS = range(*map(int, os.environ.get("SPIRVGEN_MATRIX_SEEDS", "0:3").split(":")))
# The layout, the largest shape, and the tile size.
SETTINGS = {
    "columns": ("column-major", (17, 13), None),
    "rows": ("row-major", (17, 13), None),
    "tiny": ("column-major", (4, 3), None),
    "small-tiles": ("row-major", (9, 7), 3),
    "large-columns": ("column-major", (37, 33), None),
    "large-rows": ("row-major", (37, 33), None),
}


@functools.cache
def build(setting):
    layout, most, tile_size = SETTINGS[setting]
    programs = [Program(seed * len(SETTINGS) + list(SETTINGS).index(setting), layout, most) for seed in SEEDS]
    result = compile_ir(module_of(programs), matrix_default_layout=layout, fuse_matrix_tile_size=tile_size)
    return programs, result.binary


def bits(numbers):
    """Which NaN an operation gives is not specified."""
    return (np.where(np.isnan(numbers), np.nan, numbers) if numbers.dtype.kind == "f" else numbers).tobytes()


@pytest.mark.parametrize("setting", SETTINGS)
def test_random_expressions_match_numpy(driver, setting):
    programs, binary = build(setting)
    launches = [Launch(program.name, [program.memory(), np.int64(TURNS)]) for program in programs]
    results = driver.run(binary, launches, timeout=60 + 10 * len(launches))
    pairs = zip(programs, results, strict=True)
    assert [program.name for program, (memory, _) in pairs if bits(memory) != bits(program.expected())] == []
