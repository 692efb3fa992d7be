"""The description at the top of a piglit program: a `[config]` section, then a `[test]` section for each launch."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from tools.drivers import Argument, Image, Launch, Local, Sampler

_DTYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"long": "i8", "ulong": "u8", "half": "f2", "float": "f4", "double": "f8"},
}
_ARGUMENT = re.compile(
    r"(?P<index>\d+) (?:(?P<kind>buffer|image) )?(?P<scalar>[a-z]+)(?P<lanes>\d*) ?(?:\[(?P<length>\d+)\])? ?"
    r"(?P<values>.*?)(?: tolerance (?P<tolerance>\S+)(?P<ulp> ulp)?)?(?P<properties> image_.*)?"
)
_UNWRITTEN = 0xCD  # each byte of an output before the launch
_SLACK = 64  # elements after each buffer, since some tests launch more work-items than they have data for


@dataclass
class Data:
    """An `arg_in` or `arg_out` line. `values` has a row for each element, without the padding of a 3-vector."""

    kind: str  # "buffer", "image", "sampler", or "" for a value
    values: np.ndarray
    is_null: bool = False
    properties: dict[str, str] = field(default_factory=dict)
    tolerance: float = 0
    in_ulps: bool = False

    def argument(self, is_local: bool, is_given: bool) -> Argument:
        """What to pass. An output that is no input too starts as a pattern."""
        modes = self.properties
        if self.kind == "sampler":
            return Sampler(modes["normalized_coords"] == "1", modes["addressing_mode"], modes["filter_mode"])
        memory = np.pad(self.values, [(0, 0), (0, int(self.values.shape[1] == 3))])
        if not is_given:
            memory.view(np.uint8).fill(_UNWRITTEN)
        if self.kind == "image":
            pixels = memory.reshape(int(modes["image_height"]), int(modes["image_width"]), -1)
            return Image(pixels, "IMAGE2D", modes["image_channel_order"], modes["image_channel_data_type"])
        if self.is_null:
            return Local(memory.nbytes) if is_local else None
        return np.pad(memory, [(0, _SLACK), (0, 0)]) if self.kind == "buffer" else memory.tobytes()

    def mismatch(self, result: np.ndarray | Image) -> str | None:
        """How a result differs from this expected output, if it does."""
        expected = self.values
        found = result.pixels.reshape(expected.shape) if isinstance(result, Image) else result
        found = found[: len(expected), : expected.shape[1]]
        with np.errstate(all="ignore"):
            if expected.dtype.kind == "f":
                allowed = self.tolerance * (np.spacing(np.abs(expected)).astype(float) if self.in_ulps else 1)
                is_near = np.abs(found.astype(float) - expected) <= allowed
                is_right = is_near | (found == expected) | np.isnan(found) & np.isnan(expected)
            else:
                is_right = np.abs(found.astype(object) - expected.astype(object)) <= self.tolerance
        wrong = np.flatnonzero(~is_right)
        return f"[{wrong[0]}] is {found.flat[wrong[0]]}, not {expected.flat[wrong[0]]}" if len(wrong) else None


@dataclass
class Section:
    """A test's `settings` include those of the configuration. Its arguments are parsed only when it runs."""

    settings: dict[str, str]
    lines: dict[str, list[str]] = field(default_factory=lambda: {"arg_in": [], "arg_out": []})

    def data(self, direction: str) -> dict[int, Data]:
        return {int(line.split()[0]): _data(line) for line in self.lines[direction]}

    def launch(self, local_arguments: Collection[int]) -> Launch:
        inputs = self.data("arg_in")
        data = sorted((self.data("arg_out") | inputs).items())
        arguments = [one.argument(index in local_arguments, index in inputs) for index, one in data]
        sizes = self._sizes("global_size") or (1,), self._sizes("local_size"), self._sizes("global_offset")
        return Launch(self.settings["kernel_name"], arguments, *sizes)

    def _sizes(self, key: str) -> tuple[int, ...] | None:
        sizes = self.settings.get(key, "NULL").split()[: int(self.settings.get("dimensions", 1))]
        return None if sizes == ["NULL"] else tuple(map(int, sizes))


def parse(text: str) -> tuple[dict[str, str], list[Section]]:
    """The configuration and the tests of a `.program_test` file, or of a program with a `/*! ... !*/` comment."""
    comment = re.search(r"/\*!(.*?)!\*/", text, re.DOTALL)
    text = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", comment[1] if comment else text))
    sections = [Section({})]
    for line in text.splitlines():
        key, _, value = (" ".join(part.split()) for part in line.partition(":"))
        if key == "[test]":
            sections.append(Section(dict(sections[0].settings)))
        elif key in sections[-1].lines:
            sections[-1].lines[key].append(value)
        elif value:
            sections[-1].settings[key] = value
    return sections[0].settings, sections[1:]


def _pairs(words: list[str]) -> dict[str, str]:
    return dict(zip(words[::2], words[1::2], strict=True))


def _data(line: str) -> Data:
    if line.split()[1] == "sampler":
        return Data("sampler", np.empty(0), properties=_pairs(line.split()[2:]))
    found = _ARGUMENT.fullmatch(line)
    if found is None:
        raise ValueError(f"no argument of a piglit test: {line}")
    dtype, lanes, words = np.dtype(_DTYPES[found["scalar"]]), int(found["lanes"] or 1), found["values"].split()
    length = int(found["length"] or len(words) // lanes)
    numbers = _numbers([word for word in words if word not in ("repeat", "NULL", "random")] or ["0"], dtype)
    values, properties = np.resize(numbers, (length, lanes)), _pairs((found["properties"] or "").split())
    tolerance = float(found["tolerance"] or 0), bool(found["ulp"])
    return Data(found["kind"] or "", values, words == ["NULL"], properties, *tolerance)


def _numbers(words: list[str], dtype: np.dtype) -> np.ndarray:
    """As C's strtod and strtoull read them."""
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([float.fromhex(w) if "x" in w.lower() else float(w) for w in words]).astype(dtype)
    integers = [int(word, 8 if re.fullmatch(r"-?0[0-7]+", word) else 0) for word in words]
    return np.array([integer % 2**64 for integer in integers], np.uint64).astype(dtype)
