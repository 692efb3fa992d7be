"""The passes, and the one loop that runs them."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, Final

from spirvgen import triggers
from spirvgen.context import Context
from spirvgen.diagnostics import CompileError, Diagnostic, InternalError
from spirvgen.ir.ops import TRAPS
from spirvgen.triggers import Trigger, holds

_MOST_REPEATS: Final = 8


class Pass:
    """`work` names a function of the context, which is imported on first use.

    each: it takes a function too, and is called for each definition.
    when: what it has to wait for; by default it always runs.
    only: "opencl" or "vulkan".
    edits: it may add to what the module holds, which outdates the summary. To take away does no harm.
    check: of the last pass of a stage, the name in `stage_checks` of what holds from here on.
    """

    def __init__(
        self,
        name: str,
        work: str,
        *,
        each: bool = False,
        when: Trigger | None = None,
        only: str = "",
        edits: bool = True,
        check: str = "",
    ) -> None:
        self.name = name
        self.work = work
        self.each = each
        self.when = when
        self.only = only
        self.edits = edits
        self.check = check

    def run(self, context: Context) -> None:
        if self.when is None or self.when(context):
            work = _load(self.work)
            if self.each:
                context.for_each_function(lambda function: work(context, function))
            else:
                work(context)
            if self.edits:
                context.forget_summary()


@cache
def _load(work: str) -> Callable[..., Any]:
    module, _, name = work.rpartition(".")
    function: Callable[..., Any] = getattr(import_module(f"spirvgen.{module}"), name)
    return function


PASSES: Final = [
    # Read
    Pass("llvm", "frontend.source.parse_with_llvm"),
    Pass("read", "frontend.stage.read"),
    Pass("detach-debug-records", "debug_info.stage.detach_records", when=triggers.debug_info),
    # Map dialects
    Pass("choose-entries", "dialects.entries.choose_entries", when=triggers.chosen_entries),
    Pass("adopt-front-end", "dialects.front_ends.adopt_front_end"),
    Pass("expose-variables", "dialects.host_variables.expose_variables", when=triggers.host_variables),
    Pass("read-assertions", "dialects.assertions.read_assertions", when=triggers.assertions),
    Pass("recover-handles", "dialects.handles.recover_handles"),
    Pass("read-signatures", "dialects.kernels.read_signatures"),
    Pass("read-modes", "dialects.spirv_friendly.modes.read_modes", when=triggers.stated_modes),
    Pass("pass-by-value", "dialects.spirv_friendly.by_value.pass_by_value", when=triggers.friendly_names),
    Pass("read-builtin-variables", "dialects.spirv_friendly.inputs.read_variables", when=triggers.friendly_names),
    Pass("map-calls", "dialects.calls.map_calls"),
    Pass("require-subgroup-sizes", "dialects.kernels.require_subgroup_sizes"),
    Pass("read-decorations", "dialects.spirv_friendly.decorations.read_decorations", when=triggers.decorations),
    Pass(
        "merge-address-spaces",
        "dialects.spirv_friendly.spaces.merge_address_spaces",
        when=triggers.extra_spaces,
        check="dialects",
    ),
    # Lower matrices
    Pass("lower-matrices", "matrix.stage.lower_matrices", each=True, when=triggers.matrices, check="matrices"),
    # Simplify
    Pass("resolve-symbols", "simplify.symbols.resolve_symbols", when=triggers.special_symbols),
    Pass("resolve-weak-symbols", "simplify.weak_symbols.resolve_weak_symbols", when=triggers.weak_symbols),
    Pass(
        "resolve-relative-tables", "simplify.relative_tables.resolve_relative_tables", when=holds("llvm.load.relative")
    ),
    Pass("drop-unused-symbols", "simplify.symbols.drop_unused_symbols", edits=False),
    Pass("split-kernels", "simplify.symbols.split_called_kernels", when=triggers.called_kernels),
    Pass("refuse", "simplify.refusals.refuse_inexpressible", edits=False),
    Pass("dispatch-calls", "simplify.indirect_calls.dispatch_calls", when=triggers.indirection),
    Pass("check-allocas", "simplify.loop_allocas.check_loop_allocas", when=triggers.late_allocas),
    Pass("relocate", "simplify.relocation.relocate", when=triggers.misplaced_memory),
    Pass("unfold-constants", "simplify.constants.unfold_constants", each=True, when=triggers.computed_constants),
    Pass("remove-recursion", "simplify.recursion.remove_recursion", when=triggers.recursion),
    Pass("expose-pointers", "simplify.flat_pointers.expose_pointers", when=triggers.generic_pointers, only="opencl"),
    Pass(
        "pass-dynamic-shared", "simplify.dynamic_shared.pass_dynamic_shared_memory", when=triggers.dynamic_shared_memory
    ),
    Pass("inline", "vulkan.prepare.inline_into_kernels", only="vulkan"),
    Pass(
        "infer-address-spaces",
        "simplify.inference.infer_address_spaces",
        each=True,
        when=triggers.generic_pointers,
        only="opencl",
    ),
    Pass(
        "legalize-space-casts",
        "simplify.space_casts.legalize_space_casts",
        when=holds("addrspacecast"),
        only="opencl",
        check="simplify",
    ),
    # Expand
    Pass("connect-host", "expand.hidden_kernels.connect_host", when=triggers.host_business, only="opencl"),
    Pass("connect-host", "vulkan.host.connect_host", when=triggers.host_business, only="vulkan"),
    Pass("propagate-traps", "expand.traps.propagate_traps", when=holds(*TRAPS)),
    Pass("defuse-poison", "expand.poison.defuse_poison", when=holds("freeze")),
    Pass("legalize-variables", "expand.variables.legalize_variables"),
    Pass("expand", "expand.stage.expand", only="opencl", check="expand"),
    # Vulkan
    Pass("expand", "vulkan.rules.expand_for_vulkan", only="vulkan", check="expand"),
    Pass("order-sequentially", "vulkan.sequential.order_sequentially", when=triggers.atomics, only="vulkan"),
    Pass("open-interfaces", "vulkan.interface.open_interfaces", only="vulkan"),
    Pass("bind-images", "vulkan.images.bind_images", each=True, only="vulkan"),
    Pass("lower-pointers", "vulkan.pointers.lower_pointers", only="vulkan"),
    Pass("structurize", "vulkan.structure.structurize", each=True, only="vulkan"),
    Pass("set-modes", "vulkan.interface.set_modes", only="vulkan", check="vulkan"),
    # Emit intrinsics
    Pass("deduce-pointees", "emit_intrinsics.pointees.deduce_pointees"),
    Pass("track-constants", "emit_intrinsics.constants.track_constants", each=True),
    # Pre-legalize
    Pass("shape-blocks", "prelegalize.shape.shape_blocks", each=True),
    Pass("insert-casts", "prelegalize.casts.insert_casts", each=True),
    Pass("place-loop-hints", "prelegalize.loops.place_loop_hints", each=True, only="opencl"),
    Pass("bind-globals", "prelegalize.binding.bind_globals"),
    Pass("bind-values", "prelegalize.binding.bind_values", each=True, check="prelegalize"),
    # Select
    Pass("describe-source", "debug_info.stage.describe_source", when=triggers.debug_info),
    Pass("select", "selection.symbols.select_functions"),
    Pass("select-entry-points", "selection.entry_points.select_entry_points"),
    Pass("encode", "selection.encoding.encode_module"),
    # Describe
    Pass("reflect", "describe.reflect.reflect"),
    Pass("check-imports", "describe.imports.check_imports", when=triggers.imports),
]


def passes_for(is_shader: bool) -> list[Pass]:
    return [step for step in PASSES if step.only != ("opencl" if is_shader else "vulkan")]


@cache
def preload(is_shader: bool) -> None:
    """Import the passes that always run. On the first call that is best done while the worker loads LLVM."""
    for step in passes_for(is_shader):
        if step.when is None:
            _load(step.work)


def run_passes(context: Context) -> None:
    options = context.options
    checks: list[str] = []
    for step in passes_for(context.is_shader):
        start = time.perf_counter()
        try:
            step.run(context)
            context.timings[step.name] = time.perf_counter() - start
            if context.errors:
                if step.check or step is PASSES[-1]:
                    raise CompileError
                continue
            if step.check:
                checks.append(step.check)
            if options.print_after and (step.name in options.print_after or "all" in options.print_after):
                print(f"; after {step.name}\n{_dump(context)}", file=sys.stderr)
            if options.verify_each and not context.text:
                _load("stage_checks.verify")(context, checks)
        except CompileError as failure:
            context.refuse(failure)
            failure.args = tuple(_distinct(context.errors))
            raise
        except RecursionError:
            raise CompileError(Diagnostic("limit", "types or constants are nested too deeply")) from None
        except MemoryError:
            raise CompileError(Diagnostic("limit", f"pass {step.name} ran out of memory")) from None
        except Exception as bug:
            if context.errors:  # which left the IR in a state that no pass expects
                raise CompileError(*_distinct(context.errors)) from None
            message = f"pass {step.name} failed: {type(bug).__name__}: {bug}"
            fix = "this is a bug in spirvgen: please report it, with the input"
            raise InternalError(Diagnostic("internal", message, fix, function=_function_in_hand(context))) from bug


def _distinct(errors: list[Diagnostic]) -> Iterator[Diagnostic]:
    """One message is given only so often for a function."""
    repeats: Counter[object] = Counter()
    for one in dict.fromkeys(errors):
        repeats[one.function, one.message] += 1
        if repeats[one.function, one.message] <= _MOST_REPEATS:
            yield one


def _function_in_hand(context: Context) -> str | None:
    return context.function.name if context.function else None


def _dump(context: Context) -> str:
    from spirvgen.ir.printer import print_module
    from spirvgen.spirv.disassembler import disassemble

    return context.text or (disassemble(context.binary) if context.binary else print_module(context.module))
