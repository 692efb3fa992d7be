"""What each call should give."""

from __future__ import annotations

import ctypes
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spirvgen.ir.constants import narrow_double
from spirvgen.ir.types import DOUBLE, FLOAT
from tools import clang, toolchain
from tools.accuracy.edge_values import models
from tools.accuracy.edge_values.cases import DTYPES, LANES, Case, cells_of, program

Outputs = list[np.ndarray]  # of one case, as `Case.outputs` lists them
_SHORT_MAD = """
define { i32, i32 } @ptx_short_mad(i32 %a, i32 %b, i32 %c) {
  %x = zext i32 %a to i64  %y = zext i32 %b to i64  %z = zext i32 %c to i64
  %product = mul i64 %x, %y  %sum = add i64 %product, %z  %top = lshr i64 %sum, 32
  %low = trunc i64 %sum to i32  %high = trunc i64 %top to i32
  %half = insertvalue { i32, i32 } poison, i32 %low, 0  %both = insertvalue { i32, i32 } %half, i32 %high, 1
  ret { i32, i32 } %both
}"""


def run_opt(text: bytes, *options: str) -> str:
    return subprocess.run(
        [toolchain.find("opt-22"), "-S", *options], input=text, capture_output=True, check=True
    ).stdout.decode()


def outputs_in(cells: np.ndarray, cases: Sequence[Case], places: list[list[int]]) -> list[Outputs]:
    return [
        [cells_of(cells[at], type)[: len(case.operands[0])] for at, type in zip(rows, case.outputs, strict=True)]
        for case, rows in zip(cases, places, strict=True)
    ]


def on_host(cases: Sequence[Case], libdevice: str = "") -> list[Outputs]:
    text, cells, places = program(cases)
    library = _for_host(libdevice)
    declared = re.findall(r"(?m)^declare (\w+) @(llvm\.(?:nvvm|amdgcn)[\w.]+)\((.*)\)", f"{text}\n{library}")
    source = models.PRELUDE + "".join(
        models.model_of(Case(name, type, tuple(rest.split(", ")))) for type, name, rest in declared
    )
    with tempfile.TemporaryDirectory() as folder:
        files = {"models.c": source, "calls.ll": text, "library.ll": library}
        for name, content in files.items():
            Path(folder, name).write_text(re.sub(r"@llvm(?=\.(nvvm|amdgcn))", "@model", content))
        options = ["-w", "-shared", "-fPIC", "-fwrapv", "-frounding-math", "-lm", "-o", "all.so"]
        subprocess.run([toolchain.find(clang.CLANG), *files, *options], cwd=folder, check=True)
        calls = ctypes.CDLL(f"{folder}/all.so").calls
        for lane in range(LANES):
            calls(ctypes.c_void_p(cells.ctypes.data), lane)
    return outputs_in(cells, cases, places)


def _for_host(libdevice: str) -> str:
    """Without its target, and with calls for its inline assembly."""
    declarations = {}

    def call(found: re.Match[str]) -> str:
        result, template, arguments = found.groups()
        first = re.search(r"(add|sub|mul|mad|bfind|rcp|rsqrt)\.[\w.]+", template)
        is_float = result in ("float", "double")
        name = f"llvm.nvvm.{first[0].rpartition('.')[0]}.assembly.{result[0]}" if is_float else f"ptx_{first[1]}"
        if result == "{ i32, i32 }":
            name = "ptx_short_mad"
        else:
            declarations[f"declare {result} @{name}({', '.join(one.split()[0] for one in arguments.split(', '))})"] = 0
        return f"call {result} @{name}({arguments})"

    text = re.sub(r'call (\w+|\{.*?\}) asm "([^"]*)", "[^"]*"\((.*?)\)', call, libdevice)
    text = re.sub(r"(?m)^target .*", "", text)
    return "\n".join([text, *declarations, _SHORT_MAD])


def _literal(value: np.generic, type: str) -> str:
    bits = int(value.view(f"u{value.itemsize}"))
    return str(value) if type[0] == "i" else f"bitcast (i{8 * value.itemsize} {bits} to {type})"


def _parsed(literal: str, type: str) -> int:
    """The bits of a constant that LLVM printed."""
    if type[0] == "i" or literal.startswith("0xH"):
        return int(literal.replace("H", ""), 0) % 2 ** (8 * np.dtype(DTYPES[type]).itemsize)
    double = int(literal, 16) if literal.startswith("0x") else int(np.float64(literal).view("u8"))
    return narrow_double(double, FLOAT if type == "float" else DOUBLE)


def of_intrinsics(cases: Sequence[Case]) -> tuple[list[Outputs], int]:
    """And how many of the results are the folder's."""
    results, count = on_host(cases), 0
    for vendor, triple in (("nvvm", "nvptx64-nvidia-cuda"), ("amdgcn", "amdgcn-amd-amdhsa")):
        lines = [f'target triple = "{triple}"']
        for index, case in enumerate(cases):
            for row, values in enumerate(zip(*case.operands, strict=True) if vendor in case.name else ()):
                # The folder drops an infinite operand of `fmed3`, which with a NaN or two zeros isn't the same.
                if "fmed3" in case.name and np.isinf(values).any():
                    continue
                arguments = ", ".join(f"{t} {_literal(one, t)}" for one, t in zip(values, case.parameters, strict=True))
                call = f"%r = call {case.result} @{case.name}({arguments})"
                lines.append(f"define {case.result} @f{index}.{row}() {{ {call}  ret {case.result} %r }}")
        folded = run_opt(
            "\n".join(lines).encode(), "-passes=instsimplify" if vendor == "nvvm" else "-passes=instcombine"
        )
        for index, row, type, literal in re.findall(r"@f(\d+)\.(\d+)\(.*\n  ret (\w+) ([-\d]\S*)", folded):
            [column] = results[int(index)]
            column.view(f"u{column.itemsize}")[int(row)] = _parsed(literal, type)
            count += 1
    return results, count
