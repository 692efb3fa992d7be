"""The passes, and the one loop that runs them."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Final, NamedTuple

from spirvgen import stage_checks
from spirvgen.context import Context
from spirvgen.debug_info.stage import describe_source, detach_records
from spirvgen.diagnostics import CompileError, Diagnostic, InternalError
from spirvgen.dialects.calls import map_calls
from spirvgen.dialects.entries import choose_entries
from spirvgen.dialects.front_ends import adopt_front_end
from spirvgen.dialects.handles import recover_handles
from spirvgen.dialects.kernels import read_signatures, require_subgroup_sizes
from spirvgen.dialects.spirv_friendly.by_value import pass_by_value
from spirvgen.dialects.spirv_friendly.decorations import read_decorations
from spirvgen.dialects.spirv_friendly.inputs import read_variables_by_calls
from spirvgen.dialects.spirv_friendly.modes import read_modes
from spirvgen.dialects.spirv_friendly.spaces import merge_address_spaces
from spirvgen.emit_intrinsics.constants import track_constants
from spirvgen.emit_intrinsics.pointees import deduce_pointees
from spirvgen.expand.allocas import check_allocas
from spirvgen.expand.poison import defuse_poison
from spirvgen.expand.stage import expand
from spirvgen.expand.traps import propagate_traps
from spirvgen.expand.variables import legalize_variables
from spirvgen.frontend.source import parse_with_llvm
from spirvgen.frontend.stage import read
from spirvgen.ir.printer import print_module
from spirvgen.ir.values import Function
from spirvgen.ir.verifier import module_globals, verify_function
from spirvgen.matrix.stage import lower_matrices
from spirvgen.prelegalize.binding import bind_globals, bind_values
from spirvgen.prelegalize.casts import insert_casts
from spirvgen.prelegalize.loops import place_loop_hints
from spirvgen.prelegalize.shape import shape_blocks
from spirvgen.selection.entry_points import select_entry_points
from spirvgen.selection.symbols import select_functions
from spirvgen.simplify.constants import unfold_constants
from spirvgen.simplify.dynamic_shared import pass_dynamic_shared_memory
from spirvgen.simplify.flat_pointers import expose_pointers
from spirvgen.simplify.indirect_calls import dispatch_calls
from spirvgen.simplify.inference import infer_address_spaces
from spirvgen.simplify.refusals import refuse_inexpressible
from spirvgen.simplify.relocation import relocate
from spirvgen.simplify.space_casts import legalize_space_casts
from spirvgen.simplify.symbols import resolve_symbols
from spirvgen.spirv.disassembler import disassemble
from spirvgen.spirv.encoder import encode

FunctionWork = Callable[[Context, Function], None]


class Pass(NamedTuple):
    name: str
    run: Callable[[Context], None]
    check: FunctionWork | None = None  # of the last pass of a stage: what holds from here on
    only: str | None = None  # "opencl" or "vulkan"


def _each_function(work: FunctionWork) -> Callable[[Context], None]:
    return lambda context: context.for_each_function(lambda function: work(context, function))


def _for_vulkan(name: str, work: str, check: FunctionWork | None = None) -> Pass:
    """Its stage is imported on first use, since most runs never need it."""
    return Pass(name, lambda context: getattr(import_module("spirvgen.vulkan.stage"), work)(context), check, "vulkan")


def _encode(context: Context) -> None:
    context.binary = encode(context.sections)


PASSES: Final = (
    Pass("llvm", parse_with_llvm),
    Pass("read", read),
    Pass("detach-debug-records", detach_records),
    # Map dialects
    Pass("choose-entries", choose_entries),
    Pass("adopt-front-end", adopt_front_end),
    Pass("recover-handles", recover_handles),
    Pass("read-signatures", read_signatures),
    Pass("read-modes", read_modes),
    Pass("pass-by-value", pass_by_value),
    Pass("read-builtin-variables", read_variables_by_calls),
    Pass("map-calls", map_calls),
    Pass("require-subgroup-sizes", require_subgroup_sizes),
    Pass("read-decorations", read_decorations),
    Pass("merge-address-spaces", merge_address_spaces, stage_checks.after_dialects),
    # Lower matrices
    Pass("lower-matrices", _each_function(lower_matrices), stage_checks.after_matrices),
    # Simplify
    Pass("resolve-symbols", resolve_symbols),
    Pass("refuse", refuse_inexpressible),
    Pass("dispatch-calls", dispatch_calls),
    Pass("relocate", relocate),
    Pass("unfold-constants", _each_function(unfold_constants)),
    Pass("expose-pointers", expose_pointers, only="opencl"),
    Pass("pass-dynamic-shared", pass_dynamic_shared_memory),
    _for_vulkan("inline", "inline_into_kernels"),
    Pass("infer-address-spaces", _each_function(infer_address_spaces), only="opencl"),
    Pass("legalize-space-casts", legalize_space_casts, stage_checks.after_simplify, only="opencl"),
    # Expand
    Pass("check-allocas", _each_function(check_allocas)),
    Pass("propagate-traps", propagate_traps),
    Pass("defuse-poison", defuse_poison),
    Pass("legalize-variables", legalize_variables),
    Pass("expand", expand, stage_checks.after_expand, only="opencl"),
    # Vulkan
    _for_vulkan("expand", "expand_for_vulkan", stage_checks.after_expand),
    _for_vulkan("open-interfaces", "open_interfaces"),
    _for_vulkan("bind-images", "bind_images"),
    _for_vulkan("lower-pointers", "lower_pointers"),
    _for_vulkan("structurize", "structurize_all"),
    _for_vulkan("set-modes", "set_modes", stage_checks.after_vulkan),
    # Emit intrinsics
    Pass("deduce-pointees", deduce_pointees),
    Pass("track-constants", _each_function(track_constants)),
    # Pre-legalize
    Pass("shape-blocks", _each_function(shape_blocks)),
    Pass("insert-casts", _each_function(insert_casts)),
    Pass("place-loop-hints", _each_function(place_loop_hints), only="opencl"),
    Pass("bind-globals", bind_globals),
    Pass("bind-values", _each_function(bind_values), stage_checks.after_prelegalize),
    # Select
    Pass("describe-source", describe_source),
    Pass("select", select_functions),
    Pass("select-entry-points", select_entry_points),
    Pass("encode", _encode),
)


def run_passes(context: Context) -> None:
    options, checks = context.options, []
    for step in (one for one in PASSES if one.only in (None, "vulkan" if context.is_shader else "opencl")):
        checks += [step.check] if step.check else []
        start = time.perf_counter()
        try:
            step.run(context)
            context.timings[step.name] = time.perf_counter() - start
            if step.name in options.print_after or "all" in options.print_after:
                print(f"; after {step.name}\n{_dump(context)}", file=sys.stderr)
            if options.verify_each and not context.text:
                _verify(context, checks)
        except CompileError as failure:
            failure.locate(function=_function_in_hand(context))
            raise
        except RecursionError:
            raise CompileError(Diagnostic("limit", "types or constants are nested too deeply")) from None
        except MemoryError:
            raise CompileError(Diagnostic("limit", f"pass {step.name} ran out of memory")) from None
        except Exception as bug:
            message = f"pass {step.name} failed: {type(bug).__name__}: {bug}"
            fix = "this is a bug in spirvgen: please report it, with the input"
            raise InternalError(Diagnostic("internal", message, fix, function=_function_in_hand(context))) from bug


def _function_in_hand(context: Context) -> str | None:
    return context.function.name if context.function else None


def _dump(context: Context) -> str:
    return context.text or (disassemble(context.binary) if context.binary else print_module(context.module))


def _verify(context: Context, checks: list[FunctionWork]) -> None:
    known_globals = module_globals(context.module)

    def verify(function: Function) -> None:
        verify_function(function, known_globals)
        for check in checks:
            check(context, function)

    context.for_each_function(verify)
