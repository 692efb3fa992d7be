"""spirvgen turns LLVM IR into SPIR-V. The names in `__all__` and the command line are its whole public interface."""

from spirvgen.compiler import Result, compile
from spirvgen.diagnostics import CompileError, Diagnostic, InternalError, UsageError
from spirvgen.reflection import Reflection
from spirvgen.target import Target

__version__ = "0.1.0"
__all__ = [
    "CompileError",
    "Diagnostic",
    "InternalError",
    "Reflection",
    "Result",
    "Target",
    "UsageError",
    "__version__",
    "compile",
]
