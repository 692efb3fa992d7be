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

GROUP = (8, 8)


@dataclass(frozen=True)
class Frame:
    """How large the inputs are. A picture is no multiple of the work-group, so that the kernels' guards have work."""

    scale: int = 1

    @property
    def grid(self) -> tuple[int, int]:
        return 48 * self.scale, 32 * self.scale

    @property
    def width(self) -> int:
        return self.grid[0] - 3

    @property
    def height(self) -> int:
        return self.grid[1] - 3

    @property
    def size(self) -> list[np.int32]:
        return [i32(self.width), i32(self.height)]


@dataclass(frozen=True)
class Case:
    """The launches of one kernel of one program of the corpus."""

    program: str
    launches: Callable[[Generator, Frame], list[Launch]]
    tolerance: float = ROUNDING
    drivers: tuple[str, ...] = DRIVERS


def floats(random: Generator, *shape: int, low: float = 0, high: float = 1) -> np.ndarray:
    return random.uniform(low, high, shape).astype(f32)


def vector(*lanes: float) -> bytes:
    return np.array(lanes, f32).tobytes()


def record(layout: str, *fields: float) -> np.ndarray:
    """A buffer that holds one C struct."""
    return np.frombuffer(struct.pack(layout, *fields), np.uint8)


def picture(random: Generator, frame: Frame, channels: int = 4) -> Image:
    return Image(floats(random, frame.height, frame.width, channels))


def lab_picture(random: Generator, frame: Frame) -> Image:
    return Image((picture(random, frame).pixels * f32([80, 80, 80, 1]) + f32([10, -40, -40, 0])).astype(f32))


def blank(frame: Frame) -> Image:
    return Image(np.zeros((frame.height, frame.width, 4), f32))


def wavelet(random: Generator, frame: Frame) -> list[Launch]:
    taps = f32([1, 4, 6, 4, 1]) / 16
    arguments = [
        picture(random, frame),
        blank(frame),
        blank(frame),
        *frame.size,
        i32(1),
        f32(0.7),
        np.outer(taps, taps),
    ]
    return [Launch("eaw_decompose", arguments, frame.grid, GROUP)]


def bilateral_grid(random: Generator, frame: Frame) -> list[Launch]:
    cells, sigmas, items = (12 * frame.scale + 1, 8 * frame.scale + 1, 11), [f32(4), f32(10)], GROUP[0] * GROUP[1]
    arguments = [lab_picture(random, frame), np.zeros(cells[::-1], f32), *frame.size, *map(i32, cells), *sigmas]
    return [Launch("splat", [*arguments, Local(4 * items), Local(32 * items)], frame.grid, GROUP)]


def blend_modes(random: Generator, frame: Frame) -> list[Launch]:
    images = [lab_picture(random, frame), lab_picture(random, frame), picture(random, frame, 1), blank(frame)]
    reversed_multiply = 0x80000004
    return [
        Launch(
            "blendop_Lab", [*images, *frame.size, u32(mode), f32(1), i32([1, 2]).tobytes(), i32(0)], frame.grid, GROUP
        )
        for mode in [*range(2, 0x21), reversed_multiply]
    ]


def color_profile(random: Generator, frame: Frame) -> list[Launch]:
    to_rgb = [3.13, -1.62, -0.49, -0.98, 1.92, 0.03, 0.07, -0.23, 1.41]
    past_the_table = [1, 1, 0.45] * 6
    profile = record("18fi18fif", *to_rgb, *to_rgb, 0x10000, *past_the_table, 1, 0.18)
    ramp = np.linspace(0, 1, 0x10000, dtype=f32)
    curves = Image(np.tile(ramp * (2 - ramp), 6).reshape(-1, 256, 1))
    arguments = [lab_picture(random, frame), blank(frame), *frame.size, profile, curves]
    return [Launch("colorspaces_transform_lab_to_rgb_matrix", arguments, frame.grid, GROUP)]


def demosaic(random: Generator, frame: Frame) -> list[Launch]:
    rggb, tile = u32(0x94949494), Local(16 * (GROUP[0] + 2) * (GROUP[1] + 2))
    return [
        Launch(
            "ppg_demosaic_redblue", [picture(random, frame), blank(frame), *frame.size, rggb, tile], frame.grid, GROUP
        )
    ]


def vignette(random: Generator, frame: Frame) -> list[Launch]:
    shape = [vector(2 / frame.width, 2 / frame.height), vector(1, 1), vector(2, 0.5), f32(0.4), f32(0.6)]
    brightness, saturation, dither = f32(-0.5), f32(-0.4), f32(0.05)
    arguments = [picture(random, frame), blank(frame), *frame.size, *shape, brightness, saturation, dither, i32(0)]
    return [Launch("vignette", arguments, frame.grid, GROUP)]


def recursive_blur(random: Generator, frame: Frame) -> list[Launch]:
    coefficients = f32([0.21, 0.05, 0.15, -0.04, -0.86, 0.18, 0.8, 0.35])
    limits = [vector(90, 30, 30, 1), vector(20, -30, -30, 0)]
    arguments = [lab_picture(random, frame).pixels, blank(frame).pixels, *frame.size, *coefficients, *limits]
    return [Launch("gaussian_column_4c", arguments, frame.grid[:1], GROUP[:1])]


def warp(random: Generator, frame: Frame) -> list[Launch]:
    lobes, resolution = 3, 100
    region, extent = record("4if", 0, 0, frame.width, frame.height, 1), i32([2, 1, frame.width - 4, frame.height - 2])
    shifts = floats(random, frame.height - 2, frame.width - 4, 2, low=-3, high=3)
    x = np.arange(lobes * resolution + 2) / resolution
    lanczos = (np.sinc(x) * np.sinc(x / lobes)).astype(f32)
    arguments = [
        picture(random, frame),
        blank(frame),
        region,
        region,
        shifts,
        extent,
        i32([lobes, resolution]),
        lanczos,
    ]
    return [Launch("warp_kernel", arguments, frame.grid, GROUP)]


def color_cube(random: Generator, frame: Frame) -> list[Launch]:
    side = 5
    arguments = [picture(random, frame), blank(frame), *frame.size, floats(random, side, side, side, 3), i32(side)]
    return [Launch("lut3d_tetrahedral", arguments, frame.grid, GROUP)]


def sharpen(random: Generator, frame: Frame) -> list[Launch]:
    radius, row = 11, 8
    arguments = [
        picture(random, frame),
        blank(frame),
        floats(random, 2 * radius + 1),
        i32(radius),
        *frame.size,
        i32(row),
    ]
    return [Launch("sharpen_hblur", [*arguments, Local(4 * (row + 2 * radius))], frame.grid, (row, 1))]


def bitonic_sort(random: Generator, frame: Frame) -> list[Launch]:
    items = 64 * frame.scale**3
    return [Launch("bsort_all", [floats(random, items * 8), Local(32 * 16)], (items,), (16,))]


def median_filter(random: Generator, frame: Frame) -> list[Launch]:
    radii, items = [i32(5), i32(1)], 8
    arguments = [
        floats(random, frame.height, frame.width),
        np.zeros((frame.height, frame.width), f32),
        Local(32 * items),
        *radii,
        *frame.size[::-1],
    ]
    return [Launch("medfilt2d", arguments, (items, frame.width), (items, 1))]


def lz4_block(random: Generator, frame: Frame) -> list[Launch]:
    # Each sequence is a token, 20 literals and a match of 12 bytes, which may overlap itself. The last has no match.
    sequences = [b"\xf8\x05" + random.bytes(20) + struct.pack("<H", random.integers(1, 21)) for _ in range(31)]
    block = b"".join(sequences) + b"\xf0\x11" + random.bytes(32)
    size, blocks = 32 * 32, frame.scale**3
    stream = np.frombuffer(struct.pack(">QII", size, 8192, len(block)) + block, np.uint8)
    buffers = [stream, np.zeros(8192 * blocks, np.uint8), np.full(blocks, 16, np.uint64), u32([blocks])]
    return [
        Launch("bslz4_decompress_block", [*buffers, np.uint8(item_size), np.uint64(len(stream))], (16 * blocks,), (16,))
        for item_size in (1, 2, 4, 8)
    ]


def histogram(random: Generator, frame: Frame) -> list[Launch]:
    data, bins, groups = random.normal(0, 1, 20_000 * frame.scale).astype(f32), 100, 4
    data[::97] = np.nan
    results = [np.zeros(bins, i32), np.zeros(bins + 1, f32), i32(bins), np.zeros((groups, bins), i32), i32([0])]
    arguments = [data, i32(len(data)), f32(-3), f32(3), i32(0), *results, Local(4 * bins)]
    return [Launch("histogram", arguments, (groups * 32,), (32,))]


def gradient(random: Generator, frame: Frame) -> list[Launch]:
    arguments = [
        floats(random, frame.height, frame.width),
        np.zeros((frame.height, frame.width), f32),
        np.zeros((frame.height, frame.width), f32),
        *frame.size,
    ]
    return [Launch("compute_gradient_orientation", arguments, frame.grid, GROUP)]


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
