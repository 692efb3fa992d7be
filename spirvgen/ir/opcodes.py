"""The families of LLVM's opcodes."""

from typing import Final

INTEGER_BINARY: Final = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor")
FLOAT_BINARY: Final = ("fadd", "fsub", "fmul", "fdiv", "frem")
NUMERIC_CASTS: Final = ("trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp")
CASTS: Final = (*NUMERIC_CASTS, "ptrtoint", "inttoptr", "addrspacecast", "bitcast")
EXCEPTION_TERMINATORS: Final = ("invoke", "resume", "catchswitch", "catchret", "cleanupret")
EXCEPTION_HANDLING: Final = (*EXCEPTION_TERMINATORS, "landingpad", "catchpad", "cleanuppad")
TERMINATORS: Final = frozenset({"ret", "br", "switch", "unreachable", "indirectbr", "callbr", *EXCEPTION_TERMINATORS})
DEBUG_RECORDS: Final = ("dbg.declare", "dbg.value", "dbg.assign", "dbg.label", "dbg.declare_value")
TRAPS: Final = ("llvm.trap", "llvm.ubsantrap")
# Of the operations for which it matters which work-items run them together.
CONVERGENT_PREFIXES: Final = ("spirv.ControlBarrier", "spirv.Group", "spirv.Subgroup", "spirv.CooperativeMatrix")
