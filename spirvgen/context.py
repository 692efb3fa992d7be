"""The state of one compilation, which the passes hand to each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Final, NamedTuple

from spirvgen.diagnostics import CompileError, Diagnostic
from spirvgen.host_interface import HostInterface
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.summary import Summary
from spirvgen.ir.types import IntType, Type, int_type
from spirvgen.ir.values import Function, Module
from spirvgen.reflection import Reflection
from spirvgen.shader_interface import ShaderInterface
from spirvgen.spirv.registry import Registry
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.sections import Sections
from spirvgen.tablegen_data.environments import ENVIRONMENTS
from spirvgen.target import Target, native_layout

MATRIX_LAYOUTS: Final = ("column-major", "row-major")
REMARK_KINDS: Final = ("matrix",)


class Options(NamedTuple):
    """The keywords of `spirvgen.compile`."""

    opt_level: int = 0
    strip: bool = False
    isolate: bool = True
    verify_each: bool = False
    print_after: tuple[str, ...] = ()
    link: tuple[object, ...] = ()
    no_imports: bool = False
    entries: tuple[str, ...] = ()
    matrix_default_layout: str = "column-major"
    matrix_allow_contract: bool = False
    fuse_matrix_tile_size: int | None = None
    verify_matrix_attribute: bool = False
    remarks: tuple[str, ...] = ()


class Context:
    # These exist once the module is read.
    module: Module
    native_layout: DataLayout  # a driver's; the module may state another
    size_type: IntType  # size_t
    requirements: Requirements
    sections: Sections
    registry: Registry
    reflection: Reflection  # once it is encoded

    def __init__(self, source: object, target: Target, options: Options) -> None:
        self.source = source
        self.target = target
        self.options = options
        self.is_shader = ENVIRONMENTS[target.environment].is_shader
        self.shader = ShaderInterface()  # empty unless it is
        self.host = HostInterface()
        self.text = ""  # the module as LLVM prints it, until it is read
        self.handle_types: Mapping[int, Type] = {}  # what the text's pointers stand for, in some address spaces
        # For diagnostics to find their lines in: the input if it is text, and `text` for good, which the IR quotes.
        self.given_text: str | bytes = ""
        self.printed_text = ""
        self.binary = b""  # the result, once it is encoded
        self.errors: list[Diagnostic] = []  # of the stage in hand, at whose end they are raised
        self.warnings: list[Diagnostic] = []
        self.remarks: list[Diagnostic] = []  # of the kinds that `options.remarks` asks for, with the severity "remark"
        self.timings: dict[str, float] = {}
        self.expansions: Counter[object] = Counter()  # how often each rule fired, for tests to see their coverage
        self.has_flat_pointers = False  # whether the front end left it to us to find the address spaces
        self.function: Function | None = None  # the one in hand, for diagnostics to name
        self._summary: Summary | None = None

    def adopt(self, module: Module) -> None:
        self.module = module
        self.size_type = int_type(module.layout.pointer_bits())
        self.native_layout = DataLayout(native_layout(self.size_type.bits))
        self.requirements = Requirements(self.target.limits_for(module.triple))
        for capability in ("Shader",) if self.is_shader else ("Addresses", "Kernel"):
            self.requirements.capability(capability)
        self.sections = Sections(self.requirements, keep_names=not self.options.strip)
        self.registry = Registry(self.sections, module.triple)

    def release(self) -> None:
        """Free the IR without the collector."""
        for function in self.module.functions if hasattr(self, "module") else ():
            function.drop_body()

    def summary(self) -> Summary:
        """Of the module as the last pass left it."""
        if self._summary is None:
            self._summary = Summary(self.module)
        return self._summary

    def forget_summary(self) -> None:
        self._summary = None

    def for_each_function(self, work: Callable[[Function], None]) -> None:
        """Do `work` on each definition. A refusal in one is recorded, and the others go on."""
        for function in self.module.definitions():
            self.function = function
            try:
                work(function)
            except CompileError as failure:
                self.refuse(failure)
        self.function = None

    def refuse(self, failure: CompileError) -> None:
        failure.locate(function=self.function.name if self.function else None)
        self.errors += failure.diagnostics

    def warn(self, code: str, message: str, fix: str | None = None) -> None:
        self.warnings.append(
            Diagnostic(code, message, fix, "warning", function=self.function.name if self.function else None)
        )
