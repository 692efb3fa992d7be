"""Compile a call of each overload that clang's `opencl-c.h` declares, and report any that is invalid or imported."""

from __future__ import annotations

import argparse
import fnmatch
import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import spirvgen
from tools import clang, module_checks, toolchain

# The SPIR-V extensions without which some builtins have no translation at all.
NEEDED_EXTENSIONS = ("SPV_KHR_shader_clock", "SPV_INTEL_subgroups")
STANDARDS = ("CL1.2", "CL2.0", "CL3.0")

_VENDORS_ONLY = re.compile(r"amd_|arm_|intel_sub_group_(avc|ime)_")
_NOT_ON_VULKAN = re.compile(
    r"queue_t|clk_event_t|ndrange_t|reserve_id_t"
    r"|get_image_channel|intel_sub_group_block_\w+\(\w+ image|write\w* image\w+(msaa|, sampler_t)"
    r"|^double\d* (a(sin|cos|tan2?)(h|pi)?|(sin|cos)(h|pi)|tan(h|pi)?|expm1|log1p|rootn|cbrt|hypot|erfc?|.gamma(_r)?)\("
)
_HEADER_OPTIONS = ("-w", "-cl-no-stdinc", "-include", "opencl-c.h")
_NOISE = re.compile(r"(?m)^\s*#.*|__attribute__\(\((?:[^()]|\([^()]*\))*\)\)")
_DECLARATION = re.compile(r"(?!typedef)([\w ]+?) (\w+) ?\(([^()]*)\)")
_TYPE_WORDS = re.compile(r"(u?(char|short|int|long)|half|float|double)\d*|void|bool|unsigned|\w+_t|(memory|cl|clk)_\w+")
_PRELUDE = "".join(f"#pragma OPENCL EXTENSION cl_khr_{name} : enable\n" for name in ("fp16", "gl_msaa_sharing"))
_HANDLE = re.compile(r"image\w+_t|sampler_t|queue_t")
_MEMORIES = {"global": "io", "local": "shared", "constant": "table", "private": "&own", "event_t": "&own"}
_COMPLETION_SPELLINGS = [
    (r"<#|#>|enum |__generic |__(?=size_t|ptrdiff_t)", ""),
    (r"unsigned (?=char|short|int|long)", "u"),
    (r"(char|short|int|long|half|float|double)([ \w*]*) __attribute__\(\(ext_vector_type\((\d+)\)\)\)", r"\1\3\2"),
    (r"_Atomic\((\w+)\)", r"atomic_\1"),
]
_BATCH = 1000


class Overload(NamedTuple):
    name: str
    result: str
    parameters: tuple[str, ...]
    is_implicit: bool = False  # clang declares it itself, unless it is told to read the header

    def __str__(self) -> str:
        return f"{self.result} {self.name}({', '.join(self.parameters)})"

    @property
    def must_be_refused(self) -> bool:
        """spirv-val accepts no module that writes to a mip level."""
        return bool(_VENDORS_ONLY.match(self.name)) or (
            self.name.startswith("write_image") and len(self.parameters) == 4
        )

    def call(self, arguments: list[str]) -> str:
        return f"{self.name}({', '.join([*arguments[:-1], '4u'] if 'clustered' in self.name else arguments)})"

    def caller(self, number: int) -> str:
        """A function that hands its own arguments on, so that none is a constant, except where one has to be."""
        names = [f"a{index}" for index in range(len(self.parameters))]
        declared = ", ".join(f"{type} {name}" for type, name in zip(self.parameters, names, strict=True))
        return f"{self.result} call{number}({declared or 'void'}) {{ return {self.call(names)}; }}"

    def kernel(self, number: int) -> str:
        """The same for Vulkan, which has only kernels. Values come from a buffer, and the result goes there."""
        declared = ["global char *io", "local char *shared", "constant char *table"]
        arguments = []
        for index, type in enumerate(self.parameters):
            if _HANDLE.search(type):
                declared.append(f"{type} a{index}")
                arguments.append(f"a{index}")
            elif "*" in type:
                memory = next((memory for space, memory in _MEMORIES.items() if space in type), "(char *)io")
                arguments.append(f"({type}){memory}")
            else:
                arguments.append("0" if type == "event_t" else f"*(global {type} *)(io + {128 * index})")
        kept = "" if self.result == "void" or self.result.endswith("event_t") else f"*(global {self.result} *)io = "
        return f"kernel void call{number}({', '.join(declared)}) {{ long16 own; {kept}{self.call(arguments)}; }}"


def overloads(standard: str, target: str) -> list[Overload]:
    command = [toolchain.find(clang.CLANG), "-x", "cl", f"-cl-std={standard}", "-target", target, *_HEADER_OPTIONS]
    header = subprocess.run([*command, "-E", "-P", "-"], input="", capture_output=True, text=True, check=True).stdout
    statements = (" ".join(statement.split()) for statement in _NOISE.sub(" ", header).split(";"))
    found = (match for statement in statements if (match := _DECLARATION.fullmatch(statement)))
    return list({Overload(one[2], one[1], _parameter_types(one[3])): None for one in found if "..." not in one[3]})


def implicit_overloads(name: str, standard: str, target: str) -> list[Overload]:
    """Those of `-fdeclare-opencl-builtins`, which is the default. Only code completion lists them."""
    source, options = f"void f() {{ {name}(", ["-finclude-default-header", "-fdeclare-opencl-builtins", "-fsyntax-only"]
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
        print(source, file=file, flush=True)
        options += [f"-cl-std={standard}", f"-code-completion-at={file.name}:1:{len(source) + 1}", file.name]
        command = [toolchain.find(clang.CLANG), "-cc1", "-triple", target, *options]
        listed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    for pattern, replacement in _COMPLETION_SPELLINGS:
        listed = re.sub(pattern, replacement, listed)
    found = re.findall(rf"(?m)^OVERLOAD: \[#(.*)#\]{name}\(([^.]*?)\)$", listed)
    return [Overload(name, result, _parameter_types(parameters), True) for result, parameters in found]


def _parameter_types(parameters: str) -> tuple[str, ...]:
    """Without the names that some have."""
    types = []
    for parameter in re.sub(r"\[\d\]", " __private *", parameters).replace("*", " * ").split(","):
        words = parameter.split()
        is_named = len(words) > 1 and words[-1] != "*" and not _TYPE_WORDS.fullmatch(words[-1])
        types.append(" ".join(words[:-1] if is_named else words))
    return () if types in ([""], ["void"]) else tuple(types)


def _is_vulkan(target: spirvgen.Target) -> bool:
    return target.environment.startswith("vulkan")


def _problem(batch: Sequence[Overload], standard: str, triple: str, target: spirvgen.Target) -> str | None:
    wrap = Overload.kernel if _is_vulkan(target) else Overload.caller
    source = _PRELUDE + "\n".join(wrap(overload, number) for number, overload in enumerate(batch))
    header = ["-w"] if any(one.is_implicit for one in batch) else _HEADER_OPTIONS
    try:
        ir = clang.emit_llvm(source, target=triple, level="O0", options=[f"-cl-std={standard}", *header])
        binary = spirvgen.compile(ir, target).binary
        module_checks.validate(binary, target.environment)
    except (clang.ClangError, spirvgen.CompileError, module_checks.Rejected) as error:
        return f"{type(error).__name__}: {error}"
    return "; ".join(module_checks.omissions(ir.decode(), binary)) or None


def failures(batch: Sequence[Overload], standard: str, triple: str, target: spirvgen.Target) -> Iterator[str]:
    """Many calls share a module. One that fails is halved, down to the first culprit among those of one name."""
    problem = _problem(batch, standard, triple, target)
    if problem and len(batch) == 1:
        yield f"{batch[0]}: {problem}"
    elif problem:
        halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
        found = itertools.chain.from_iterable(failures(half, standard, triple, target) for half in halves)
        yield from itertools.islice(found, 1 if batch[0].name == batch[-1].name else None)


def _unrefused(batch: Sequence[Overload], standard: str, triple: str) -> list[str]:
    """One call is enough for each name. The motion estimation builtins have types of their own, and are left out."""
    chosen = list({one.name: one for one in batch if "avc" not in str(one)}.values())
    problem = _problem(chosen, standard, triple, spirvgen.Target("opencl")) or ""
    return [f"{one}: not refused" for one in chosen if f"the builtin {one.name} " not in problem]


def _check(chosen: Sequence[Overload], standard: str, triple: str, target: spirvgen.Target) -> Iterator[str]:
    yield from _unrefused([one for one in chosen if one.must_be_refused], standard, triple)
    wanted = [one for one in chosen if not one.must_be_refused]
    if _is_vulkan(target):
        for one in {one.name: one for one in wanted if _NOT_ON_VULKAN.search(str(one))}.values():
            if not (problem := _problem([one], standard, triple, target) or "not refused").startswith("CompileError"):
                yield f"{one}: {problem}"
        wanted = [one for one in wanted if not _NOT_ON_VULKAN.search(str(one))]
    for start in range(0, len(wanted), _BATCH):
        yield from failures(wanted[start : start + _BATCH], standard, triple, target)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.conformance.overloads", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*", help="only the builtins whose names match this glob")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth overload of each name")
    parser.add_argument("--target", action="append", choices=clang.TARGETS, help="repeatable; default: spirv64, spir")
    parser.add_argument("--std", action="append", choices=STANDARDS, help="repeatable; default: all")
    parser.add_argument("--extension", action="append", default=[], help="one more SPIR-V extension; repeatable")
    parser.add_argument("--target-env", default="opencl", help="default: %(default)s; Vulkan takes no `spir`")
    parser.add_argument("--implicit", action="store_true", help="the overloads that clang declares without the header")
    arguments = parser.parse_args(argv)
    target = spirvgen.Target(arguments.target_env, extensions=[*NEEDED_EXTENSIONS, *arguments.extension])

    status = 0
    for triple in arguments.target or (["spirv64"] if _is_vulkan(target) else ["spirv64", "spir"]):
        seen: set[Overload] = set()
        for standard in arguments.std or STANDARDS[::-1]:
            declared, counts = overloads(standard, triple), Counter[str]()
            if arguments.implicit:
                names = fnmatch.filter({one.name: None for one in declared if "avc" not in one.name}, arguments.pattern)
                declared = [one for name in names for one in implicit_overloads(name, standard, triple)]
            # Without the generic address space, the same declaration is another function.
            fresh = [one for one in declared if one not in seen or (standard == "CL1.2" and "*" in str(one))]
            seen.update(declared)
            chosen = []
            for one in sorted(one for one in fresh if fnmatch.fnmatch(one.name, arguments.pattern)):
                chosen += [one] * (counts[one.name] % arguments.every == 0)
                counts[one.name] += 1
            failed, wanted = 0, sum(not one.must_be_refused for one in chosen)
            for failure in _check(chosen, standard, triple, target):
                print(f"FAIL {failure}", flush=True)
                failed += 1
            print(f"{triple} {standard}: {wanted} overloads, {failed} failures", flush=True)
            status |= bool(failed)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except toolchain.MissingTool as error:
        sys.exit(str(error))
