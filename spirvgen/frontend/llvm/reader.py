"""A module's text, as LLVM prints it, to our IR."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Final

from spirvgen.diagnostics import CompileError, Diagnostic, unsupported
from spirvgen.frontend.llvm.bodies import BodyReader, name_of_local
from spirvgen.frontend.llvm.instruction_parser import InstructionParser
from spirvgen.frontend.llvm.metadata import parse_metadata
from spirvgen.frontend.llvm.syntax import alignment, attachments_in, name_of, string_of
from spirvgen.ir.cfg import order_blocks, postorder
from spirvgen.ir.layout import DataLayout
from spirvgen.ir.ops import Attributes
from spirvgen.ir.types import TargetType, Type, space_of
from spirvgen.ir.values import Alias, Argument, Function, Global, Module, Value, Variable

_LINKAGES: Final = frozenset(
    {
        *("private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr"),
        *("common", "appending", "extern_weak", "external"),
    }
)

_GLOBAL: Final = re.compile(r'@(?=([-\w$.]+|"[^"\n]*"))')  # it takes only the sigil, since a string may end in one

_Symbol = tuple[Global, Callable[[], None] | None]  # and how to read its contents


def read_module(
    text: str, handle_types: Mapping[int, Type] | None = None, reuses_shapes: bool = True, for_kernels: bool = False
) -> Module:
    """A pointer into an address space that is in `handle_types` is read as that type.

    `for_kernels` says that no other module will call a function. One that no kernel can reach then gets an empty body.
    """
    reader = _ModuleReader(text, reuses_shapes)
    reader.parser.read_pointers_as(handle_types or {})
    return reader.read(for_kernels)


def read_in_order(text: str, handle_types: Mapping[int, Type] | None = None, for_kernels: bool = False) -> Module:
    """With each function's blocks in dominance order, and none unreachable."""
    module = read_module(text, handle_types, for_kernels=for_kernels)
    for function in module.definitions():
        order_blocks(function)
    return module


class _ModuleReader:
    """Reads in three rounds, since anything may be named before it is defined: tables, then symbols, then contents."""

    def __init__(self, text: str, reuses_shapes: bool) -> None:
        self.text = text
        self.module = Module()
        self.parser = InstructionParser()
        self.bodies = BodyReader(self.parser, reuses_shapes)
        self.contents: list[tuple[str, Callable[[], None]]] = []  # each after the line that declares its symbol
        self.places: dict[Value, slice] = {}  # of the bodies that are to be read
        self.errors: list[Diagnostic] = []

    def read(self, for_kernels: bool) -> Module:
        symbols = self._read_tables()
        for line, body in symbols:
            self._noting_errors(line, partial(self._symbol, line, body))
        if for_kernels and not self.errors:
            self._leave_out_unreached([line for line, _ in symbols if line[0] == "@"])
        for line, read_content in () if self.errors else self.contents:
            self._noting_errors(line, read_content)
        self.contents.clear()  # they refer to this reader, which would have to wait for the collector
        if self.errors:
            raise CompileError(*self.errors)
        self.module.metadata.parse = partial(parse_metadata, self.parser)
        return self.module

    def _leave_out_unreached(self, variable_lines: list[str]) -> None:
        """Whatever a variable, an alias or metadata names may be reached. Older IR marks its kernels in metadata."""
        module, symbols = self.module, self.parser.globals

        def named_in(text: str) -> list[Value]:
            return [symbols[f"@{name}"] for name in dict.fromkeys(_GLOBAL.findall(text)) if f"@{name}" in symbols]

        kernels: list[Value] = [one for one in module.functions if one.convention.endswith("_kernel")]
        if kernels:
            lines = [*variable_lines, *module.metadata.texts.values()]
            roots, places = kernels + named_in("\n".join(lines)), self.places
            reached = postorder(roots, lambda one: named_in(self.text[places[one]]) if one in places else ())
            self.places = {one: places[one] for one in reached if one in places}

    def _noting_errors(self, line: str, step: Callable[[], None]) -> None:
        self.parser.depth = 0
        try:
            step()
        except CompileError as failure:
            failure.locate(instruction=line)
            self.errors += failure.diagnostics

    def _read_tables(self) -> list[tuple[str, slice | None]]:
        """Returns the line of each symbol, and where its body is."""
        text, at = self.text, 0
        symbols: list[tuple[str, slice | None]] = []
        while at < len(text):
            end = text.index("\n", at)
            line = text[at:end]
            if line.startswith("define "):
                at, end = end + 1, _end_of_body(text, end)
                symbols.append((line, slice(at, end - 2)))
            elif line.startswith(("@", "declare ")):
                symbols.append((line, None))
            elif line and line[0] not in ";$":
                self._table_entry(line)
            at = end + 1
        return symbols

    def _table_entry(self, line: str) -> None:
        if line[0] == "!":
            name, _, node = line[1:].partition(" = ")
            self.module.metadata.texts[name] = node
            self.bodies.has_locations |= node.startswith(("!DI", "distinct !DI"))
        elif line[0] == "%":
            name, _, body = line.partition('" = type ' if line[1] == '"' else " = type ")
            self.parser.struct_texts[f'{name}"' if line[1] == '"' else name] = body
        elif line.startswith("attributes "):
            name, _, group = line.removeprefix("attributes ").partition(" = {")
            self.parser.attribute_texts[name] = group
        elif line.startswith("target triple"):
            self.module.triple = string_of(line)
        elif line.startswith("target datalayout"):
            self.module.layout = DataLayout(string_of(line))
        elif line.startswith("module asm"):
            self.module.assembly += string_of(line)

    def _symbol(self, line: str, body: slice | None) -> None:
        self.parser.start(line)
        symbol, read_content = self._variable(line) if line[0] == "@" else self._function(body)
        symbol.origin, (symbol.location, symbol.attachments) = line, attachments_in(line)
        if read_content:
            self.contents.append((line, read_content))

    def _variable(self, line: str) -> _Symbol:
        parser = self.parser
        token, _ = parser.tokens.pop(), parser.tokens.pop()
        words = parser.attributes()
        if "ifunc" in words:
            raise unsupported(f"the ifunc {token}")
        value_type = parser.type()
        if "alias" in words:
            return self._alias(token, _linkage(words))
        variable = Variable(name_of(token), value_type, int(words.get("addrspace", 0)), _linkage(words))
        variable.is_constant, variable.is_host_set = "constant" in words, "externally_initialized" in words
        variable.is_thread_local = "thread_local" in words
        parser.globals[token] = variable
        self.module.variables.append(variable)
        is_defined = "external" not in words and "extern_weak" not in words
        return variable, partial(self._initializer, variable, line, is_defined, len(parser.tokens))

    def _initializer(self, variable: Variable, line: str, is_defined: bool, tokens_left: int) -> None:
        """The line is split again, since the tokens of all variables would take more room than the variables."""
        self.parser.start(line)
        del self.parser.tokens[tokens_left:]
        if is_defined:
            variable.initializer = self.parser.value(variable.value_type)
        words = self.parser.attributes()
        variable.section, variable.align = words.get("section", ""), alignment(words.get("align", "0"), is_defined)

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

    def _function(self, body: slice | None) -> _Symbol:
        parser = self.parser
        parser.tokens.pop()
        while parser.tokens[-1][0] == "!":  # a declaration has its metadata here
            parser.tokens.pop()
        words, result, token, _ = parser.attributes(), parser.type(), parser.tokens.pop(), parser.tokens.pop()
        arguments, names = [], []
        while parser.tokens[-1] not in (")", "..."):
            arguments.append(Argument(parser.type(), attributes=parser.parameter_attributes()))
            if isinstance(arguments[-1].type, TargetType):  # it may have been a pointer, with a pointer's attributes
                arguments[-1].attributes = {}
            if body:
                names.append(parser.tokens.pop())
                arguments[-1].name = name_of_local(names[-1])
        variadic = parser.accept("...")
        parser.tokens.pop()
        attributes = parser.attributes()
        function = Function(name_of(token), result, arguments, _linkage(words), int(attributes.get("addrspace", 0)))
        function.variadic, function.attributes, function.result_attributes = variadic, attributes, words
        function.convention = next((word for word in words if word.endswith(("_kernel", "_func", "cc"))), "")
        parser.globals[token] = function
        self.module.functions.append(function)
        if not body:
            return function, None
        self.places[function] = body
        return function, partial(self._body, function, names)

    def _body(self, function: Function, argument_names: list[str]) -> None:
        if function in self.places:
            self.bodies.read(function, argument_names, self.text[self.places[function]])
        else:
            function.linkage = "internal"
            self.bodies.read(function, argument_names, "  unreachable")


def _end_of_body(text: str, start: int) -> int:
    """One character is much faster to find than several."""
    end = text.index("}", start)
    while text[end - 1] != "\n":
        end = text.index("}", end + 1)
    return end + 1


def _linkage(words: Attributes) -> str:
    """It comes first."""
    first = next(iter(words), "")
    return first if first in _LINKAGES else "external"
