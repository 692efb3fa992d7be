"""Aliases, calls of kernels, and the symbols that never reach the module."""

from __future__ import annotations

from spirvgen.diagnostics import unsupported
from spirvgen.driver.job import Job
from spirvgen.driver.passes import module_pass
from spirvgen.frontend import limits
from spirvgen.ir.blame import blame
from spirvgen.ir.builder import forwarder
from spirvgen.ir.cfg import postorder
from spirvgen.ir.constants import leaves, substitute
from spirvgen.ir.kernels import WORKGROUP_ITEMS
from spirvgen.ir.ops import SPIRV
from spirvgen.ir.rewrite import replace_constants
from spirvgen.ir.values import Alias, Compound, Function, Module, Value, Variable


def _has_special_symbols(job: Job) -> bool:
    module = job.module
    has_tables = any(one.name.startswith("llvm.") for one in module.variables)
    return bool(module.assembly or module.aliases) or has_tables or _has_lifetimes(module)


def _has_lifetimes(module: Module) -> bool:
    return any(one.name in ("llvm.global_ctors", "llvm.global_dtors", "__cxa_atexit") for one in module.symbols())


@module_pass("resolve-symbols", when=_has_special_symbols)
def resolve_symbols(job: Job) -> None:
    module = job.module
    if module.assembly:
        raise unsupported("module-level inline assembly")
    if module.aliases:
        _resolve_aliases(job)
    if _has_lifetimes(module):
        from spirvgen.simplify.constructors import resolve_constructors  # its interpreter is slow to load

        resolve_constructors(job)
    module.variables = [variable for variable in module.variables if not variable.name.startswith("llvm.")]


@module_pass("drop-unused-symbols", edits=False)
def drop_unused_symbols(job: Job) -> None:
    module, used = job.module, job.census().used_globals()
    module.variables = [variable for variable in module.variables if variable in used or _may_be_linked(variable)]
    module.functions = [function for function in module.functions if function.blocks or function in used]


def _uses_a_kernel(job: Job) -> bool:
    return any(isinstance(symbol, Function) and symbol.is_kernel for symbol in job.census().used_globals())


@module_pass("split-kernels", when=_uses_a_kernel)
def split_called_kernels(job: Job) -> None:
    module, used = job.module, job.census().used_globals()
    entries = {one: _split_kernel(module, one) for one in module.definitions() if one.is_kernel and one in used}
    for function in module.functions:
        for one in function.instructions():
            if one.op in SPIRV:  # a driver enqueues only entry points
                one.operands = [entries.get(x, x) if isinstance(x, Function) else x for x in one.operands]


def _may_be_linked(variable: Variable) -> bool:
    """Or is kept for its own sake: the strings of annotations are not."""
    return variable.initializer is not None and variable.section != "llvm.metadata"


def _resolve_aliases(job: Job) -> None:
    module = job.module
    targets: dict[Value, Value] = {}
    depths: dict[Value, int] = {}
    for alias in postorder(module.aliases, lambda one: [x for x in leaves([one.aliasee]) if isinstance(x, Alias)]):
        depths[alias] = _depth(alias.aliasee, depths)
        if depths[alias] > limits.NESTING:
            raise blame(alias, limits.too_deep())
        target = targets[alias] = substitute(alias.aliasee, lambda leaf: targets.get(leaf, leaf))
        if isinstance(target, Function) and not alias.is_internal:
            module.functions.append(forwarder(alias.name, alias.linkage, target))
        elif not alias.is_internal:
            job.warn("alias", f"the alias @{alias.name} works inside the module, but can't be exported")
    module.aliases = []
    replace_constants(module, targets)


def _depth(constant: Value, of_aliases: dict[Value, int]) -> int:
    """How deeply it will nest, once the aliases in it are replaced."""
    if isinstance(constant, Compound):
        return 1 + max([_depth(operand, of_aliases) for operand in constant.operands], default=0)
    return of_aliases.get(constant, 0)


def _split_kernel(module: Module, kernel: Function) -> Function:
    """SPIR-V lets nothing call an entry point, so the kernel becomes a function that a new entry point calls."""
    entry = forwarder(kernel.name, kernel.linkage, kernel)
    entry.modes, entry.decorations = kernel.modes, kernel.decorations
    entry.standing_for(kernel)
    entry.attributes = {key: x for key, x in kernel.attributes.items() if key == WORKGROUP_ITEMS}
    kernel.name, kernel.linkage, kernel.convention = f"{kernel.name}.body", "internal", ""
    kernel.modes, kernel.decorations = [], ()
    module.functions.append(entry)
    return entry
