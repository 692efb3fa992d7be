"""One compilation: its options and profile, the module, what is emitted for it, and what is said about it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Final, NamedTuple

from spirvgen.diagnostics import CompileError, Diagnostic
from spirvgen.driver.interfaces import HostInterface, ShaderInterface
from spirvgen.driver.profile import Profile
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.census import Census
from spirvgen.ir.types import Type
from spirvgen.ir.values import Function, Module
from spirvgen.reflection import Reflection
from spirvgen.spirv.registry import Registry
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.sections import Sections

MATRIX_LAYOUTS: Final = ("column-major", "row-major")
REMARK_KINDS: Final = ("matrix", "simt")
_MOST_REPEATS: Final = 8  # of one message in one function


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
    validate: bool = False
    workgroup_size: tuple[int, ...] | None = None
    narrow_doubles: bool = False


class Input:
    """What the front end works from. Once the module is read, only diagnostics look here, to find their lines."""

    def __init__(self, source: object) -> None:
        self.source = source
        self.given_text: str | bytes = ""  # the source, if it is text
        self.printed_text = ""  # the module as LLVM prints it
        self.text = ""  # the same, until it is read
        self.handle_types: Mapping[int, Type] = {}  # what the text's pointers stand for, in some address spaces


class Emission:
    """The SPIR-V module, from the pre-legalizer on."""

    reflection: Reflection  # once it is described

    def __init__(self, sections: Sections, triple: str) -> None:
        self.sections = sections
        self.registry = Registry(sections, triple)
        self.binary = b""  # once it is encoded


class Diagnostics:
    def __init__(self) -> None:
        self.errors: list[Diagnostic] = []
        self.warnings: list[Diagnostic] = []
        self.remarks: list[Diagnostic] = []  # of the kinds that `Options.remarks` asks for

    def distinct_errors(self) -> tuple[Diagnostic, ...]:
        alike: dict[object, list[Diagnostic]] = {}
        for error in dict.fromkeys(self.errors):
            alike.setdefault((error.function, error.message), []).append(error)
        return tuple(error for errors in alike.values() for error in errors[:_MOST_REPEATS])


class Job:
    # These exist once the module is read.
    module: Module
    requirements: Requirements
    emission: Emission

    def __init__(self, source: object, profile: Profile, options: Options) -> None:
        self.input = Input(source)
        self.profile = profile
        self.options = options
        self.diagnostics = Diagnostics()
        self.host = HostInterface()
        self.shader = ShaderInterface()  # empty but for Vulkan
        self.function: Function | None = None  # the one in hand, for diagnostics to name
        self.timings: dict[str, float] = {}
        self.expansions: Counter[object] = Counter()  # how often each rule fired, for tests to see their coverage
        self._census: Census | None = None

    def adopt(self, module: Module) -> None:
        self.module = module
        self.requirements = Requirements(self.profile.target.limits_for(module.triple))
        for capability in self.profile.capabilities:
            self.requirements.capability(capability)
        self.emission = Emission(Sections(self.requirements, keep_names=not self.options.strip), module.triple)

    def release(self) -> None:
        """Free the IR without the collector."""
        for function in self.module.functions if hasattr(self, "module") else ():
            function.drop_body()

    def census(self) -> Census:
        """Of the module as the last pass left it."""
        if self._census is None:
            self._census = Census(self.module)
        return self._census

    def forget_census(self) -> None:
        self._census = None

    def avoids(self, quirk: Quirk) -> bool:
        return quirk in self.profile.quirks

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
        """The stage goes on, and fails at its end."""
        failure.locate(function=self.function.name if self.function else None)
        self.diagnostics.errors += failure.diagnostics

    def warn(self, code: str, message: str, fix: str | None = None) -> None:
        function = self.function.name if self.function else None
        self.diagnostics.warnings.append(Diagnostic(code, message, fix, "warning", function=function))
