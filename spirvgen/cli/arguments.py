"""The command line's options."""

from __future__ import annotations

import argparse
import dataclasses
import os
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Final, NoReturn

import spirvgen
from spirvgen.cli import peers
from spirvgen.diagnostics import did_you_mean, usage_error
from spirvgen.driver.job import MATRIX_LAYOUTS
from spirvgen.tablegen_data.environments import ENVIRONMENTS
from spirvgen.target import WARP_LOWERINGS

STANDARD_STREAM: Final = "-"
_KEYWORDS: Final = (
    *("entries", "no_imports", "opt_level", "validate", "strip", "verify_each", "remarks", "workgroup_size"),
    *("matrix_default_layout", "matrix_allow_contract", "fuse_matrix_tile_size", "verify_matrix_attribute"),
    "narrow_doubles",
)


class File(os.PathLike[str]):
    """All that `compile` needs of a `pathlib.Path`, which takes longer to import than a kernel takes to compile."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __fspath__(self) -> str:
        return self.name


class _Parser(argparse.ArgumentParser):
    @property
    def long_options(self) -> list[str]:
        return [name for action in self._actions for name in action.option_strings if name.startswith("--")]

    def error(self, message: str) -> NoReturn:
        unknown = message.partition("unrecognized arguments: ")[2].partition(" ")[0].partition("=")[0]
        raise usage_error(message, did_you_mean(unknown, self.long_options) or "--help lists the options")


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _parser()
    words = list(peers.translate(words, parser.long_options))
    options = words[: words.index("--")] if "--" in words else words
    arguments = parser.parse_intermixed_args(options)
    arguments.inputs = arguments.inputs + words[len(options) + 1 :]
    return arguments


def wants_json(words: Sequence[str]) -> bool:
    """Known before the options are parsed, since an error among them is a diagnostic too."""
    return re.findall(r"(?:^| )--?diagnostics[ =](\w+)", " ".join(words))[-1:] == ["json"]


def _parser() -> _Parser:
    parser = _Parser(
        prog="spirvgen",
        description="Compile LLVM IR to SPIR-V.",
        epilog="Exit status: 0 done; 1 bad or inexpressible input; 2 wrong usage or a missing tool; 70 a bug of ours.",
        allow_abbrev=False,
        formatter_class=partial(argparse.HelpFormatter, width=100),  # by default it imports `shutil` to ask
    )
    parser.add_argument("inputs", nargs="*", metavar="INPUT", help="IR text or bitcode; - is standard input")
    parser.add_argument("--version", action="version", version=f"spirvgen {spirvgen.__version__}")

    add = parser.add_argument_group("output").add_argument
    add("-o", dest="output", metavar="FILE|DIR|-", help="default: beside each input, as .spv or .spvasm")
    add("--filetype", choices=["asm", "obj", "null"], default="obj", help="assembly, a binary module, or none")
    add("-S", dest="filetype", action="store_const", const="asm", help="the same as --filetype=asm")
    add("--check", action="store_true", help="compile, but write no module")
    add("--reflect", metavar="FILE|DIR|-", help="also write how to launch each kernel, as JSON")
    add("--diagnostics", choices=["text", "json"], default="text", help="json is one object a line, on standard error")
    add("--strip", action="store_true", help="leave names out")
    add("--validate", action="store_true", help="run spirv-val on each module")

    add = parser.add_argument_group("target").add_argument
    add("--target-env", metavar="ENV", help=f"{', '.join(ENVIRONMENTS)}; the default, opencl, is OpenCL 3.0")
    add("--device-report", metavar="FILE", help="compile for this Vulkan device: JSON from vulkaninfo or gpuinfo.org")
    add("--without", action="append", default=[], metavar="A,B", help="capabilities or Vulkan features to do without")
    add(
        "--spirv-extensions",
        dest="extensions",
        action="append",
        default=[],
        metavar="A,B",
        help="the extensions that may be used; +A adds, -A removes, all and khr stand for many",
    )
    add("--list-extensions", action="store_true", help="say what each extension changes, and exit")
    add("-mtriple", "--mtriple", metavar="TRIPLE", help="spirv32 or spirv64[v1.N]; default: the module's, else 64-bit")
    add("--spirv-version", metavar="1.N", help="the module's version; default: the lowest that serves")
    add("--spirv-max-version", metavar="1.N", help="the highest version that the module may have")
    add("--workgroup-size", type=_sizes, metavar="X[,Y[,Z]]", help="of the kernels whose IR fixes none")
    add("--warp-lowering", choices=WARP_LOWERINGS, help="for CUDA's warps and barriers; default: the cheapest")

    add = parser.add_argument_group("compilation").add_argument
    add("--entry", dest="entries", action="append", default=[], metavar="NAME", help="make this function a kernel")
    add("--link", action="append", default=[], metavar="LIBRARY", help="take missing definitions from this IR")
    add("--narrow-doubles", action="store_true", help="do arithmetic on doubles in single precision")
    add("--no-imports", action="store_true", help="refuse a module that leaves a symbol undefined")
    add("-O", dest="opt_level", type=int, choices=range(4), default=0, help="run LLVM's optimizer first")
    add("--remarks", action="append", default=[], metavar="matrix|simt", help="report how these were lowered")
    add("-j", dest="jobs", type=_positive, default=1, metavar="N", help="compile N inputs at a time")

    add = parser.add_argument_group("matrices").add_argument
    add("--matrix-default-layout", choices=MATRIX_LAYOUTS, default="column-major", help="hold columns, or rows")
    add("--matrix-allow-contract", action="store_true", help="use fused multiply-add without the contract flag")
    add("--fuse-matrix-tile-size", type=_positive, metavar="N", help="the edge of a tile in a fused product")
    add("--verify-matrix-attribute", action="store_true", help="don't infer may-contain-matrix-intrinsics")

    add = parser.add_argument_group("debugging spirvgen").add_argument
    add("--print-after", action="append", default=[], metavar="PASS|all", help="print the IR after a pass")
    add("--verify-each", action="store_true", help="check the IR after each pass")
    add("--time-passes", action="store_true", help="print the time that each pass takes")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is no positive number")
    return int(text)


def _sizes(text: str) -> list[int]:
    return list(map(_positive, text.split(",")))


def _target(arguments: argparse.Namespace) -> spirvgen.Target:
    lists: dict[str, Any] = {"extensions": ",".join(arguments.extensions), "without": ",".join(arguments.without)}
    options = {
        "environment": arguments.target_env,
        "spirv_version": arguments.spirv_version,
        "spirv_max_version": arguments.spirv_max_version,
        "triple": arguments.mtriple,
        "warp_lowering": arguments.warp_lowering,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if arguments.device_report is None:
        return spirvgen.Target(**given, **lists)
    device = spirvgen.Target.from_device(arguments.device_report, **lists)
    if not "vulkan" < given.get("environment", device.environment) <= device.environment:
        message = (
            f"--target-env={arguments.target_env} doesn't suit the report's device, which has {device.environment}"
        )
        raise usage_error(message, "leave out --target-env, or name an earlier version of Vulkan")
    return dataclasses.replace(device, **given)


def compile_keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    passes = [name for names in arguments.print_after for name in names.split(",")]
    flags = {name: getattr(arguments, name) for name in _KEYWORDS}
    return {"target": _target(arguments), "print_after": passes, "link": list(map(File, arguments.link)), **flags}
