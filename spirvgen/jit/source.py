"""Kernels from CUDA C++ or OpenCL C, which are launched in the manner of CuPy's `RawModule`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from numbers import Integral
from typing import Any, Final
from urllib.parse import unquote

from spirvgen import CompileError, Diagnostic, UsageError
from spirvgen.jit.choice import current_device
from spirvgen.jit.clang import LANGUAGES, translate
from spirvgen.jit.shared_memory import shared_arguments
from spirvgen.runtime import Device, Event, LaunchError, Program

Size = int | Sequence[int]

# Clang instantiates what a name expression names, and the IR of this variable then says which symbol that is.
_PROBE: Final = '\n#line 1 "<name expression>"\n__device__ auto __spirvgen_name_{} = {};'
_NAME: Final = r'@([\w$.]+|"[^"]*")'
_PROBED: Final = re.compile(rf"^@__spirvgen_name_(\d+) = .* global ptr {_NAME}", re.MULTILINE)
_KERNEL: Final = re.compile(rf'^define .*\bptx_kernel .*?{_NAME}\(|{_NAME}, !"kernel", i32 1', re.MULTILINE)
_ANONYMOUS: Final = "(anonymous namespace)::"


def from_source(
    text: str,
    language: str = "cuda",
    *,
    options: Iterable[str] = (),
    name_expressions: Iterable[str] = (),
    device: Device | str | None = None,
) -> RawModule:
    """Compile a program's text, or take it from the cache, and load it on a device.

    language: "cuda" or "opencl".
    options: for clang, such as "-DTILE=16". NVRTC's common ones are taken too.
    name_expressions: instances of CUDA's kernel templates, such as "scale<float>", for `get_function`.
    device: a `Device`, or the words that choose one. By default, `current_device()`.
    """
    if not isinstance(text, str):
        raise _misuse(f"the source is text, not a {type(text).__name__}")
    if language not in tuple(LANGUAGES):
        raise _misuse(f"the language is {' or '.join(map(repr, LANGUAGES))}, not {language!r}")
    flags, expressions = _strings("options", options), _strings("name_expressions", name_expressions)
    if expressions and language != "cuda":
        raise _misuse("only CUDA has name expressions")
    probes = "".join(_PROBE.format(*numbered) for numbered in enumerate(expressions))
    text = text.removeprefix("\N{BYTE ORDER MARK}")  # which clang skips only at the start of its input
    ir, log = translate(f'#line 1 "<source>"\n{text}\n{probes}', language, flags)
    kernels = [_symbol(defined or annotated) for defined, annotated in _KERNEL.findall(ir)]
    if language == "cuda" and not kernels:
        raise _misuse("the source has no __global__ function", "name each instance of a template in name_expressions")
    if language == "opencl" and " spir_kernel " not in ir:
        raise _misuse("the source has no kernel function")
    symbols = {expressions[int(number)]: _symbol(name) for number, name in _PROBED.findall(ir)}
    if wrong := [one for one in expressions if symbols.get(one) not in kernels]:
        raise _misuse(f"the name expression {wrong[0]!r} is no __global__ function")
    if not isinstance(device, Device):
        device = current_device() if device is None else Device(device)
    return RawModule(device, ir, kernels, symbols, log)


def _symbol(name: str) -> str:
    """The IR quotes a name that has letters beyond ASCII, and gives their bytes in hexadecimal."""
    return unquote(name.strip('"').replace("\\", "%"))


def _strings(what: str, given: Any) -> list[str]:
    strings: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [None]
    if not all(isinstance(one, str) and "\0" not in one for one in strings):
        raise _misuse(f"{what} is a list of strings, not {given!r}")
    return strings


def _misuse(message: str, fix: str | None = None) -> UsageError:
    return UsageError(Diagnostic("usage", message, fix))


class RawModule:
    """What `from_source` gives. `program` reads and writes its variables, and `log` has clang's warnings."""

    def __init__(self, device: Device, ir: str, kernels: Sequence[str], symbols: Mapping[str, str], log: str) -> None:
        self.device, self.log = device, log
        self.program = device.load(device.compile(ir, entries=kernels, no_imports=True))
        self._ir, self._symbols = ir, symbols
        self._may_use_matrices = bool(device.target.matrix_shapes) and "@llvm.nvvm.wmma." in ir
        self._by_block: dict[tuple[str, tuple[int, ...]], Program] = {}

    def _program_for(self, kernel: str, block: tuple[int, ...]) -> Program:
        """Cooperative matrices need a module that fixes the block's size. That one couldn't share any variable."""
        if not self._may_use_matrices:
            return self.program
        if (kernel, block) not in self._by_block:
            self._by_block[kernel, block] = self.program
            with suppress(CompileError):  # then the launch says what is wrong with the block
                result = self.device.compile(self._ir, entries=[kernel], workgroup_size=block)
                sized = result.kernels[kernel]
                has_variables = "globals" in {*sized.hidden_arguments, *sized.hidden_constants}
                if "CooperativeMatrixKHR" in result.reflection.capabilities and not has_variables:
                    self._by_block[kernel, block] = self.device.load(result)
        return self._by_block[kernel, block]

    def get_function(self, name: str) -> RawKernel:
        """The kernel of a name expression or a symbol, or the one that has this name in C++."""
        kernels, symbol = self.program.kernels, self._symbols.get(name, name)
        if symbol in kernels:
            return RawKernel(self, symbol)
        declarations = {one: kernel.source_name.replace(_ANONYMOUS, "") for one, kernel in kernels.items()}
        found = [one for one, text in declarations.items() if text.removeprefix("void ").startswith(f"{name}(")]
        if len(found) == 1:
            return RawKernel(self, found[0])
        if found:
            choices = "; ".join(f"{one} for {declarations[one]}" for one in found)
            raise LaunchError(f"{name!r} is overloaded, so give its symbol: {choices}")
        known = "; ".join(declarations.values()) or "none"
        raise LaunchError(f"the source has no kernel {name!r}, nor is that a name expression; it has {known}")


class RawKernel:
    """`kernel(grid, block, args)` runs `grid` blocks of `block` threads, and waits for them."""

    def __init__(self, module: RawModule, name: str) -> None:
        self.name, self._module = name, module
        arguments = module.program.kernels[name].arguments
        self._parameters = [one.name for one in arguments if one.texture is None and not one.is_dynamic_shared]

    def __call__(self, grid: Size, block: Size, args: Sequence[object] = (), *, shared_mem: int = 0) -> None:
        program, sizes = self._prepare(grid, block)
        program.launch(self.name, *self._arguments(args, shared_mem), **sizes)

    def enqueue(self, grid: Size, block: Size, args: Sequence[object] = (), *, shared_mem: int = 0) -> Event:
        """Queue the launch, and return at once."""
        program, sizes = self._prepare(grid, block)
        return program.enqueue(self.name, *self._arguments(args, shared_mem), **sizes)

    def _prepare(self, grid: Size, block: Size) -> tuple[Program, dict[str, Any]]:
        sizes = _sizes(grid, block)
        return self._module._program_for(self.name, tuple(sizes["workgroup_size"])), sizes

    def _arguments(self, args: Sequence[object], shared_mem: int) -> list[object]:
        if not isinstance(args, tuple | list):
            raise LaunchError(f"kernel {self.name!r}: the arguments are a tuple, not a {type(args).__name__}")
        if len(args) != len(self._parameters):
            wanted = f"{len(self._parameters)} arguments ({', '.join(self._parameters)})"
            raise LaunchError(f"kernel {self.name!r}: takes {wanted}, not {len(args)}")
        return [*args, *shared_arguments(self._module.program, self.name, shared_mem)]


def _sizes(grid: Size, block: Size) -> dict[str, Any]:
    """The runtime counts threads where CUDA counts blocks."""
    pairs = list(zip_longest(_dimensions("grid", grid), _dimensions("block", block), fillvalue=1))
    return {"global_size": [count * size for count, size in pairs], "workgroup_size": [size for _, size in pairs]}


def _dimensions(what: str, given: Any) -> list[int]:
    sizes = list(given) if isinstance(given, Iterable) else [given]
    if not 1 <= len(sizes) <= 3 or not all(isinstance(one, int | Integral) and int(one) >= 0 for one in sizes):
        raise LaunchError(f"the {what} is one to three integers, of 0 or more; not {given!r}")
    return list(map(int, sizes))
