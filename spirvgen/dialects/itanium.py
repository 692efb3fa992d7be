"""A demangler for the Itanium C++ ABI, as far as the declaration of a builtin can go."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import lru_cache
from typing import Final, NamedTuple

from spirvgen.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, I8, I16, I32, I64, Type, int_type, vector_type


class CType(NamedTuple):
    """A pointer has the name "*" and a `pointee`; `space` is the address space that qualifies this very type."""

    name: str
    lanes: int = 1
    pointee: CType | None = None
    space: int = 0

    @property
    def is_unsigned(self) -> bool:
        """Of a number, its lanes, or what a pointer points at."""
        return self.pointee.is_unsigned if self.pointee else self.name.startswith(("unsigned", "bool"))

    @property
    def ir_type(self) -> Type | None:
        """Of a number or a vector. Other types don't show in a name."""
        scalar = _IR_TYPES.get(self.name.removeprefix("unsigned ").removeprefix("signed "))
        return vector_type(scalar, self.lanes) if scalar and self.lanes > 1 else scalar


class Signature(NamedTuple):
    name: str  # with its namespaces: `a::b`
    parameters: tuple[CType, ...]


_BUILTIN_TYPES: Final = {
    **{"v": "void", "b": "bool", "w": "wchar_t", "z": "...", "c": "char", "a": "signed char", "h": "unsigned char"},
    **{"s": "short", "t": "unsigned short", "i": "int", "j": "unsigned int", "l": "long", "m": "unsigned long"},
    **{"x": "long long", "y": "unsigned long long", "n": "__int128", "o": "unsigned __int128"},
    **{"f": "float", "d": "double", "e": "long double", "g": "__float128", "Dh": "half", "DF16_": "half"},
    **{"DF16b": "__bf16", "u6__bf16": "__bf16", "Dn": "nullptr_t", "Di": "char32_t", "Ds": "char16_t", "Du": "char8_t"},
}
_IR_TYPES: Final[dict[str, Type]] = {
    **{"bool": I8, "char": I8, "short": I16, "int": I32, "long": I64, "long long": I64, "__int128": int_type(128)},
    **{"half": HALF, "float": FLOAT, "double": DOUBLE, "__bf16": BFLOAT},
}
_NAMED_SPACES: Final = {"CLglobal": 1, "CLconstant": 2, "CLlocal": 3, "CLgeneric": 4}
_BUILTIN: Final = re.compile("|".join(_BUILTIN_TYPES))
_LONGEST_NAME: Final = 4096  # which also bounds the work


class _Malformed(Exception):
    pass


@lru_cache(maxsize=4096)
def demangle(symbol: str) -> Signature | None:
    """None if `symbol` is not the mangled name of a function, or uses more of C++ than a builtin does."""
    if not symbol.startswith("_Z") or len(symbol) > _LONGEST_NAME:
        return None
    for counts_private in (False, True):
        with suppress(_Malformed, IndexError, RecursionError):
            return _Demangler(symbol, counts_private).function()
    return None


class _Demangler:
    """In OpenCL, clang counts `private int` as a substitution, though it spells it like `int`: `counts_private`."""

    def __init__(self, symbol: str, counts_private: bool) -> None:
        self.counts_private = counts_private
        self.text = symbol.partition(".")[0]  # LLVM adds a suffix to tell twins apart
        self.at = 2
        self.substitutions: list[CType] = []
        self.template_arguments: list[CType] = []

    def function(self) -> Signature:
        name, arguments = self._name()
        if arguments is not None:
            self.template_arguments = arguments
            self._type()  # only a template's name holds its result type
        parameters = [self._type()]
        while self.at < len(self.text):
            parameters.append(self._type())
        return Signature(name, () if parameters == [CType("void")] else tuple(parameters))

    def _take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        found = re.compile(pattern).match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def _expect(self, pattern: str) -> re.Match[str]:
        found = self._take(pattern)
        if found is None:
            raise _Malformed
        return found

    def _remember(self, type: CType) -> CType:
        self.substitutions.append(type)
        return type

    def _identifier(self) -> str:
        length = int(self._expect(r"L?([1-9][0-9]{0,3})")[1])
        self.at += length
        if self.at > len(self.text):
            raise _Malformed
        return self.text[self.at - length : self.at]

    def _substitution(self) -> CType | None:
        found = self._take(r"S([0-9A-Z]{0,3})_")
        return self.substitutions[int(found[1], 36) + 1 if found[1] else 0] if found else None

    def _name(self) -> tuple[str, list[CType] | None]:
        """A name, and its template arguments if it ends in some. Each prefix becomes a substitution."""
        is_nested = self._take(r"N(U3AS\d)?r?V?K?[RO]?")
        earlier = self._substitution()
        parts = [earlier.name] if earlier else [*["std"] * bool(self._take("St")), self._identifier()]
        is_known, arguments = earlier is not None, None
        while not self._take("E") if is_nested else arguments is None and self.text.startswith("I", self.at):
            if not is_known:
                self._remember(CType("::".join(parts)))
            is_known, arguments = False, self._arguments() if self._take("I") else None
            if arguments is None:
                parts.append(self._identifier())
        return "::".join(parts), arguments

    def _arguments(self) -> list[CType]:
        arguments = []
        while not self._take("E"):
            if self._take("J"):
                arguments += self._arguments()
            elif self._take("L"):
                self._type()
                arguments.append(CType(self._expect(r"([^E]*)E")[1]))
            else:
                arguments.append(self._type())
        return arguments

    def _type(self) -> CType:
        if found := self._take(_BUILTIN):
            return CType(_BUILTIN_TYPES[found[0]])
        if not re.match(r"S[0-9A-Z]*_I", self.text[self.at : self.at + 8]) and (earlier := self._substitution()):
            return earlier
        return self._remember(self._new_type())

    def _new_type(self) -> CType:
        if self._take("[PRO]"):
            is_private = self.counts_private and not re.match(r"U[0-9]+(AS|CL)|[rVK]", self.text[self.at :])
            return CType("*", pointee=self._remember(self._type()) if is_private else self._type())
        if self._take("U7_Atomic|Dp"):
            return self._type()
        if self.text[self.at] in "UrVK":
            return self._qualified()
        if found := self._take(r"Dv([0-9]{1,9})_"):
            return self._type()._replace(lanes=int(found[1]))
        if found := self._take(r"D([BU])([0-9]+)_"):
            return CType(f"{'unsigned ' * (found[1] == 'U')}_BitInt({found[2]})")
        if found := self._take(r"T([0-9]{0,4})_"):
            return self.template_arguments[int(found[1]) + 1 if found[1] else 0]
        if self._take(r"A[0-9]*_"):
            return CType(f"{self._type().name}[]")
        if self._take("FY?"):
            self._arguments()
            return CType("function")
        return CType(self._identifier() if self._take("u") else self._name()[0])

    def _qualified(self) -> CType:
        """All the qualifiers of a type together make one substitution."""
        space = 0
        while not self.text.startswith("U7_Atomic", self.at) and self._take("U"):
            qualifier = self._identifier()
            number = re.fullmatch(r"AS([0-9]+)", qualifier)
            space = int(number[1]) if number else _NAMED_SPACES.get(qualifier, space)
        self._take("r?V?K?")
        inner = self._type()
        return inner._replace(space=space or inner.space)  # SPIR 1.2 puts `const` before the space
