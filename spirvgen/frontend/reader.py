"""A module's text, as LLVM prints it, to our IR."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Final

from spirvgen.diagnostics import CompileError, Diagnostic, unsupported
from spirvgen.frontend.instructions import BodyParser
from spirvgen.frontend.metadata import parse_metadata
from spirvgen.frontend.syntax import name_of, string_of
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.types import TargetType, Type, space_of
from spirvgen.ir.values import Alias, Argument, Attributes, Function, Global, Module, Variable

_LINKAGES: Final = frozenset(
    {
        *("private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"),
        *("common", "appending", "extern_weak", "external"),
    }
)
_DEFINITION: Final = re.compile(r'([%!](?:"[^"]*"|\S+)) = (?:type )?(.*)')

_Symbol = tuple[Global, Callable[[], None]]  # and how to read its contents


def read_module(text: str, handle_types: Mapping[int, Type] | None = None) -> Module:
    """A pointer into an address space that is in `handle_types` is read as that type."""
    reader = _ModuleReader()
    reader.parser.read_pointers_as(handle_types or {})
    return reader.read(text)


class _ModuleReader:
    """Reads in three rounds, since anything may be named before it is defined: tables, then symbols, then contents."""

    def __init__(self) -> None:
        self.module = Module()
        self.parser = BodyParser()
        self.contents: dict[str, Callable[[], None]] = {}  # by the line that declares the symbol
        self.errors: list[Diagnostic] = []

    def read(self, text: str) -> Module:
        symbols, at = [], 0
        while at < len(text):
            end = text.index("\n", at)
            line, body = text[at:end], ""
            if line.startswith("define "):
                at, end = end + 1, text.index("\n}\n", end)
                body = text[at:end]
                end += 2
            if line.startswith(("@", "define ", "declare ")):
                symbols.append((line, body))
            elif line and line[0] not in ";$":
                self._table_entry(line)
            at = end + 1
        for line, body in symbols:
            self.parser.start(line)
            with self._noting_errors(line):
                symbol, self.contents[line] = self._variable() if line[0] == "@" else self._function(body)
                symbol.source = line
        for line, read_content in () if self.errors else self.contents.items():
            with self._noting_errors(line):
                read_content()
        if self.errors:
            raise CompileError(*self.errors)
        self.module.metadata.parse = partial(parse_metadata, self.parser)
        return self.module

    @contextmanager
    def _noting_errors(self, line: str) -> Iterator[None]:
        self.parser.depth = 0
        try:
            yield
        except CompileError as failure:
            failure.locate(instruction=line)
            self.errors += failure.diagnostics

    def _table_entry(self, line: str) -> None:
        definition = _DEFINITION.match(line)
        if definition and line[0] == "!":
            self.module.metadata.texts[definition[1][1:]] = definition[2]
        elif definition:
            self.parser.struct_texts[definition[1]] = definition[2]
        elif line.startswith("attributes "):
            self.parser.start(line[line.index("{") + 1 :])
            self.parser.attribute_groups[line.split(maxsplit=2)[1]] = self.parser.attributes()
        elif line.startswith("target triple"):
            self.module.triple = string_of(line)
        elif line.startswith("target datalayout"):
            self.module.layout = DataLayout(string_of(line))
        elif line.startswith("module asm"):
            self.module.assembly += string_of(line)

    def _variable(self) -> _Symbol:
        parser = self.parser
        token, _ = parser.tokens.pop(), parser.tokens.pop()
        words = parser.attributes()
        if "ifunc" in words:
            raise unsupported(f"the ifunc {token}")
        value_type = parser.type()
        if "alias" in words:
            return self._alias(token, _linkage(words))
        variable = Variable(name_of(token), value_type, int(words.get("addrspace", 0)), _linkage(words))
        variable.is_constant = "constant" in words
        parser.globals[token] = variable
        self.module.variables.append(variable)
        rest = parser.tokens

        def read_initializer() -> None:
            parser.tokens = rest
            if "external" not in words and "extern_weak" not in words:
                variable.initializer = parser.value(value_type)
            variable.align = int(parser.attributes().get("align", 0))

        return variable, read_initializer

    def _alias(self, token: str, linkage: str) -> _Symbol:
        parser = self.parser
        if parser.tokens[-1] == "(":  # the parameters of a function's type
            parser.bracketed()
        rest = parser.tokens
        # An alias has the type of its aliasee, which LLVM leaves out in front of an expression: skip to where it shows.
        parser.tokens = rest.copy()
        if parser.accept("getelementptr"):
            del parser.tokens[len(rest) - 1 - rest[::-1].index("(") :]
            parser.type()
        elif rest[-1] != "ptr":
            del parser.tokens[rest.index("to") :]
        type = parser.type()
        alias = Alias(name_of(token), space_of(type), linkage)
        parser.globals[token] = alias
        self.module.aliases.append(alias)

        def read_aliasee() -> None:
            parser.tokens = rest
            alias.aliasee = parser.typed_value() if rest[-1] == "ptr" else parser.value(type)

        return alias, read_aliasee

    def _function(self, body: str) -> _Symbol:
        parser = self.parser
        parser.tokens.pop()
        while parser.tokens[-1][0] == "!":  # a declaration has its metadata here
            parser.tokens.pop()
        words, result, token, _ = parser.attributes(), parser.type(), parser.tokens.pop(), parser.tokens.pop()
        arguments, names = [], []
        while parser.tokens[-1] not in (")", "..."):
            arguments.append(Argument(parser.type(), attributes=parser.attributes()))
            if isinstance(arguments[-1].type, TargetType):  # it may have been a pointer, with a pointer's attributes
                arguments[-1].attributes = {}
            if body:
                names.append(parser.tokens.pop())
                arguments[-1].name = "" if names[-1][1].isdigit() else name_of(names[-1])
        variadic = parser.accept("...")
        parser.tokens.pop()
        attributes = parser.attributes()
        function = Function(name_of(token), result, arguments, _linkage(words), int(attributes.get("addrspace", 0)))
        function.variadic, function.attributes, function.result_attributes = variadic, attributes, words
        function.convention = next((word for word in words if word.endswith(("_kernel", "_func", "cc"))), "")
        parser.globals[token] = function
        self.module.functions.append(function)
        return function, partial(parser.body, function, names, body)


def _linkage(words: Attributes) -> str:
    return next((word for word in words if word in _LINKAGES), "external")
