"""spirvgen turns LLVM IR into SPIR-V. The names in `__all__` and the command line are its whole public interface."""

from importlib import import_module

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

TYPE_CHECKING = False  # as in `typing`, which is slow to import
if TYPE_CHECKING:
    from spirvgen.compiler import Result, compile
    from spirvgen.diagnostics import CompileError, Diagnostic, InternalError, UsageError
    from spirvgen.reflection import Reflection
    from spirvgen.target import Target
else:

    def __getattr__(name: str) -> object:
        """Nothing is imported before it is used, so that the command can start LLVM's process first."""
        homes = {"compile": "compiler", "Result": "compiler", "Reflection": "reflection", "Target": "target"}
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"spirvgen.{homes.get(name, 'diagnostics')}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
