"""Launches of kernels from the corpus, with seeded inputs of the kind that their own applications give them."""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32
from numpy import uint32 as u32
from numpy.random import Generator

from tools.drivers import DRIVERS, Image, Launch, Local

# How far a float may be off, as a share of the largest magnitude in its array. Integers must always be equal.
EXACT = 0.0  # the kernel only compares and moves its floats
ROUNDING = 1e-5  # two front ends may fuse multiplications and additions differently; atomic sums have no fixed order

# No multiple of the work-group's size, so that the kernels' guards have work to do.
WIDTH, HEIGHT = 45, 29
SIZE = [i32(WIDTH), i32(HEIGHT)]
GRID, GROUP = (48, 32), (8, 8)


@dataclass(frozen=True)
class Case:
    """The launches of one kernel of one program of the corpus."""

    program: str
    launches: Callable[[Generator], list[Launch]]
    tolerance: float = ROUNDING
    drivers: tuple[str, ...] = DRIVERS


def floats(random: Generator, *shape: int, low: float = 0, high: float = 1) -> np.ndarray:
    return random.uniform(low, high, shape).astype(f32)


def vector(*lanes: float) -> bytes:
    return np.array(lanes, f32).tobytes()


def record(layout: str, *fields: float) -> np.ndarray:
    """A buffer that holds one C struct."""
    return np.frombuffer(struct.pack(layout, *fields), np.uint8)


def picture(random: Generator, channels: int = 4) -> Image:
    return Image(floats(random, HEIGHT, WIDTH, channels))


def lab_picture(random: Generator) -> Image:
    return Image((picture(random).pixels * f32([80, 80, 80, 1]) + f32([10, -40, -40, 0])).astype(f32))


def blank() -> Image:
    return Image(np.zeros((HEIGHT, WIDTH, 4), f32))


def wavelet(random: Generator) -> list[Launch]:
    taps = f32([1, 4, 6, 4, 1]) / 16
    arguments = [picture(random), blank(), blank(), *SIZE, i32(1), f32(0.7), np.outer(taps, taps)]
    return [Launch("eaw_decompose", arguments, GRID, GROUP)]


def bilateral_grid(random: Generator) -> list[Launch]:
    cells, sigmas, items = (13, 9, 11), [f32(4), f32(10)], GROUP[0] * GROUP[1]
    arguments = [lab_picture(random), np.zeros(cells[::-1], f32), *SIZE, *map(i32, cells), *sigmas]
    return [Launch("splat", [*arguments, Local(4 * items), Local(32 * items)], GRID, GROUP)]


def blend_modes(random: Generator) -> list[Launch]:
    images = [lab_picture(random), lab_picture(random), picture(random, 1), blank()]
    reversed_multiply = 0x80000004
    return [
        Launch("blendop_Lab", [*images, *SIZE, u32(mode), f32(1), i32([1, 2]).tobytes(), i32(0)], GRID, GROUP)
        for mode in [*range(2, 0x21), reversed_multiply]
    ]


def color_profile(random: Generator) -> list[Launch]:
    to_rgb = [3.13, -1.62, -0.49, -0.98, 1.92, 0.03, 0.07, -0.23, 1.41]
    past_the_table = [1, 1, 0.45] * 6
    profile = record("18fi18fif", *to_rgb, *to_rgb, 0x10000, *past_the_table, 1, 0.18)
    ramp = np.linspace(0, 1, 0x10000, dtype=f32)
    curves = Image(np.tile(ramp * (2 - ramp), 6).reshape(-1, 256, 1))
    arguments = [lab_picture(random), blank(), *SIZE, profile, curves]
    return [Launch("colorspaces_transform_lab_to_rgb_matrix", arguments, GRID, GROUP)]


def demosaic(random: Generator) -> list[Launch]:
    rggb, tile = u32(0x94949494), Local(16 * (GROUP[0] + 2) * (GROUP[1] + 2))
    return [Launch("ppg_demosaic_redblue", [picture(random), blank(), *SIZE, rggb, tile], GRID, GROUP)]


def vignette(random: Generator) -> list[Launch]:
    shape = [vector(2 / WIDTH, 2 / HEIGHT), vector(1, 1), vector(2, 0.5), f32(0.4), f32(0.6)]
    brightness, saturation, dither = f32(-0.5), f32(-0.4), f32(0.05)
    arguments = [picture(random), blank(), *SIZE, *shape, brightness, saturation, dither, i32(0)]
    return [Launch("vignette", arguments, GRID, GROUP)]


def recursive_blur(random: Generator) -> list[Launch]:
    coefficients = f32([0.21, 0.05, 0.15, -0.04, -0.86, 0.18, 0.8, 0.35])
    limits = [vector(90, 30, 30, 1), vector(20, -30, -30, 0)]
    arguments = [lab_picture(random).pixels, blank().pixels, *SIZE, *coefficients, *limits]
    return [Launch("gaussian_column_4c", arguments, GRID[:1], GROUP[:1])]


def warp(random: Generator) -> list[Launch]:
    lobes, resolution = 3, 100
    region, extent = record("4if", 0, 0, WIDTH, HEIGHT, 1), i32([2, 1, WIDTH - 4, HEIGHT - 2])
    shifts = floats(random, HEIGHT - 2, WIDTH - 4, 2, low=-3, high=3)
    x = np.arange(lobes * resolution + 2) / resolution
    lanczos = (np.sinc(x) * np.sinc(x / lobes)).astype(f32)
    arguments = [picture(random), blank(), region, region, shifts, extent, i32([lobes, resolution]), lanczos]
    return [Launch("warp_kernel", arguments, GRID, GROUP)]


def color_cube(random: Generator) -> list[Launch]:
    side = 5
    arguments = [picture(random), blank(), *SIZE, floats(random, side, side, side, 3), i32(side)]
    return [Launch("lut3d_tetrahedral", arguments, GRID, GROUP)]


def sharpen(random: Generator) -> list[Launch]:
    radius, row = 11, 8
    arguments = [picture(random), blank(), floats(random, 2 * radius + 1), i32(radius), *SIZE, i32(row)]
    return [Launch("sharpen_hblur", [*arguments, Local(4 * (row + 2 * radius))], GRID, (row, 1))]


def bitonic_sort(random: Generator) -> list[Launch]:
    return [Launch("bsort_all", [floats(random, 64 * 8), Local(32 * 16)], (64,), (16,))]


def median_filter(random: Generator) -> list[Launch]:
    radii, items = [i32(5), i32(1)], 8
    arguments = [floats(random, HEIGHT, WIDTH), np.zeros((HEIGHT, WIDTH), f32), Local(32 * items), *radii, *SIZE[::-1]]
    return [Launch("medfilt2d", arguments, (items, WIDTH), (items, 1))]


def lz4_block(random: Generator) -> list[Launch]:
    # Each sequence is a token, 20 literals and a match of 12 bytes, which may overlap itself. The last has no match.
    sequences = [b"\xf8\x05" + random.bytes(20) + struct.pack("<H", random.integers(1, 21)) for _ in range(31)]
    block = b"".join(sequences) + b"\xf0\x11" + random.bytes(32)
    size = 32 * 32
    stream = np.frombuffer(struct.pack(">QII", size, 8192, len(block)) + block, np.uint8)
    buffers = [stream, np.zeros(8192, np.uint8), np.array([16], np.uint64), u32([1])]
    return [
        Launch("bslz4_decompress_block", [*buffers, np.uint8(item_size), np.uint64(len(stream))], (16,), (16,))
        for item_size in (1, 2, 4, 8)
    ]


def histogram(random: Generator) -> list[Launch]:
    data, bins, groups = random.normal(0, 1, 20_000).astype(f32), 100, 4
    data[::97] = np.nan
    results = [np.zeros(bins, i32), np.zeros(bins + 1, f32), i32(bins), np.zeros((groups, bins), i32), i32([0])]
    arguments = [data, i32(len(data)), f32(-3), f32(3), i32(0), *results, Local(4 * bins)]
    return [Launch("histogram", arguments, (groups * 32,), (32,))]


def gradient(random: Generator) -> list[Launch]:
    arguments = [floats(random, HEIGHT, WIDTH), np.zeros((HEIGHT, WIDTH), f32), np.zeros((HEIGHT, WIDTH), f32), *SIZE]
    return [Launch("compute_gradient_orientation", arguments, GRID, GROUP)]


CASES = [
    Case("darktable-atrous", wavelet),
    Case("darktable-bilateral", bilateral_grid),
    Case("darktable-blendop", blend_modes),
    Case("darktable-colorspaces", color_profile),
    Case("darktable-demosaic_ppg", demosaic),
    Case("darktable-extended", vignette),
    Case("darktable-gaussian", recursive_blur),
    Case("darktable-liquify", warp),
    Case("darktable-lut3d", color_cube),
    Case("darktable-sharpen", sharpen),
    Case("silx-bitonic", bitonic_sort, EXACT),
    # Intel's driver reads zeros through this kernel's pointer to either of two local arrays. It does so in the
    # modules of llc 22 and of llvm-spirv 19 too, and gets the latter right once the array is named outright.
    Case("silx-codec-bitshuffle_lz4", lz4_block, EXACT, drivers=("pocl",)),
    Case("silx-image-histogram", histogram),
    Case("silx-medfilt", median_filter, EXACT),
    Case("silx-sift-image", gradient),
]
