"""Tokens, types and attributes. The text is what LLVM prints, so it is well formed and has one item a line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Final

from spirvgen.diagnostics import unsupported
from spirvgen.frontend import limits
from spirvgen.ir import types
from spirvgen.ir.metadata import Reference
from spirvgen.ir.ops import CASTS, INTEGER_BINARY, Attributes
from spirvgen.ir.types import Type
from spirvgen.ir.values import NO_ATTACHMENTS, Attachments

END: Final = "!end"  # like a metadata attachment, it follows the last operand
TOKEN: Final = re.compile(r'[%@!$c]?"[^"]*"|[^\s,()\[\]{}<>="]+|[^\s,]')
_PLAIN_STRINGS: Final = re.compile(r'[^"]*(?:"[-a-zA-Z0-9_.*]*"[^"]*)*')
_PUNCTUATION: Final = [(mark, f" {mark} ") for mark in "()[]{}<>="]
_ESCAPE: Final = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
_ATTACHMENT: Final = re.compile(r'"[^"]*"| !([-a-zA-Z_$.][-\w$.]*) !(\d+)')
_reference: Final = lru_cache(maxsize=1024)(Reference)  # faster than making one
_WITH_ARGUMENT: Final = frozenset({"align", "cc", "section", "partition", "gc", "code_model"})
_INTEGER_TYPE: Final = re.compile(r"i\d+$")
_SIMPLE_TYPES: Final = {
    type.text: type
    for type in (
        *(types.VOID, types.LABEL, types.METADATA, types.TOKEN),
        *(types.HALF, types.BFLOAT, types.FLOAT, types.DOUBLE, *types.WIDE_FLOATS),
    )
}
_TYPED_ATTRIBUTES: Final = frozenset({"byval", "byref", "sret", "elementtype", "inalloca", "preallocated"})
# The words that begin a type or a value. Any other lower-case word in front of one is an attribute.
_NOT_ATTRIBUTES: Final = frozenset(
    {
        *(*_SIMPLE_TYPES, "ptr", "target", "x86_amx"),
        *("true", "false", "null", "none", "undef", "poison", "zeroinitializer", "splat", "asm", "blockaddress"),
        *("dso_local_equivalent", "no_cfi", "ptrauth", "getelementptr", "ptrtoaddr", *CASTS, *INTEGER_BINARY),
        *("extractelement", "insertelement", "shufflevector"),
    }
)


def tokens_of(line: str) -> list[str]:
    """Commas say nothing. Splitting is faster than the pattern, and serves unless a string holds punctuation."""
    if '"' in line and not _PLAIN_STRINGS.fullmatch(line):
        tokens: list[str] = TOKEN.findall(line)
        return tokens
    line = line.replace(",", " ")
    for mark, spaced in _PUNCTUATION:
        if mark in line:
            line = line.replace(mark, spaced)
    return line.split()


def unescape(quoted: str) -> bytes:
    """The bytes of a string token, whatever its sigil."""
    inside = quoted[quoted.index('"') + 1 : -1].encode()
    return _ESCAPE.sub(lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 16)]), inside)


def string_of(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted[quoted.index('"') + 1 : -1]
    return unescape(quoted).decode(errors="surrogateescape")


def name_of(token: str) -> str:
    """The name in `%name` or `@"name"`."""
    return string_of(token) if token[-1] == '"' else token[1:]


def attachments_in(line: str) -> tuple[Reference | None, Attachments]:
    """The debug location, and the rest."""
    start = line.find(" !")
    if start < 0:
        return None, NO_ATTACHMENTS
    if '"' in line or line.find(")", start) >= 0:  # a string or an operand may hold what looks like an attachment
        found = {kind: _reference(name) for kind, name in _ATTACHMENT.findall(line) if kind}
    else:
        words = line[start:].replace(",", "").replace("!", "").split()
        found = {words[at - 1]: _reference(words[at]) for at in range(1, len(words), 2)}
    return found.pop("dbg", None), found or NO_ATTACHMENTS


def alignment(word: str, is_of_object: bool) -> int:
    """LLVM's largest is one more than a word of SPIR-V holds. Half of a promise is true too, but an object asks."""
    if is_of_object and int(word) > limits.ALIGNMENT:
        raise limits.exceeded("the alignment of an object", limits.ALIGNMENT, "bytes")
    return min(int(word), limits.ALIGNMENT)


def _is_attribute(word: str) -> bool:
    first = word[0]
    if first in '"#':
        return True
    is_word = first.islower() and word not in _NOT_ATTRIBUTES and word[-1] != '"'
    return is_word and not (first == "i" and word[1:].isdigit())


class SyntaxParser:
    """`tokens` holds the rest of the line backwards, since `pop` is the fastest way to take the next."""

    def __init__(self) -> None:
        self.tokens: list[str] = []
        self.struct_texts: dict[str, str] = {}
        self.attribute_texts: dict[str, str] = {}
        self._attribute_groups: dict[str, Attributes] = {}
        self._types: dict[object, Type] = dict(_SIMPLE_TYPES.items())  # ahead of the slower, shared table
        self.depth = 0  # of the type or constant that is being read
        self._heights: dict[Type, int] = {}  # a type may also be deep through names that were read before

    def read_pointers_as(self, types_by_space: Mapping[int, Type]) -> None:
        self._types.update(types_by_space.items())

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING:
            raise limits.too_deep()

    def _ascend(self, type: Type, members: Iterable[Type]) -> Type:
        self.depth -= 1
        self._heights[type] = 1 + max([self._heights.get(member, 0) for member in members], default=0)
        if self._heights[type] > limits.NESTING:
            raise limits.too_deep()
        return type

    def start(self, line: str) -> None:
        self.tokens = tokens_of(line)
        self.tokens.append(END)
        self.tokens.reverse()

    def accept(self, word: str) -> bool:
        if self.tokens[-1] != word:
            return False
        self.tokens.pop()
        return True

    def bracketed(self) -> list[str]:
        """Take the tokens from an opening bracket to its match. Returns those between."""
        inside, depth = [], 0
        while True:
            inside.append(self.tokens.pop())
            depth += (inside[-1] in ("(", "{")) - (inside[-1] in (")", "}"))
            if not depth:
                return inside[1:-1]

    def begins_type(self, word: str) -> bool:
        is_keyword = word in _SIMPLE_TYPES or word in ("ptr", "target")
        return is_keyword or word[0] in "%<[{" or bool(_INTEGER_TYPE.match(word))

    def type(self) -> Type:
        tokens = self.tokens
        word = tokens.pop()
        known = self._types.get(word)
        if known is not None:
            return known
        if word == "ptr":
            space = 0
            if tokens[-1] == "addrspace":
                space = int(tokens[-3])
                del tokens[-4:]
            return self._types.get(space) or self._types.setdefault(space, types.pointer_type(space))
        if word == "{" or (word == "<" and tokens[-1] == "{"):
            return self._struct(word == "<", "")
        if word in ("<", "["):
            return self._sequence(word)
        if word == "target":
            return self._target_type()
        return self._types.setdefault(word, self._named_type(word))

    def _sequence(self, bracket: str) -> Type:
        count = self.tokens.pop()
        if count == "vscale":
            raise unsupported("a scalable vector")
        self.tokens.pop()
        self.descend()
        element = self.type()
        self.tokens.pop()
        key = (bracket, count, element)
        if key in self._types:
            self.depth -= 1
            return self._types[key]
        if bracket == "<" and int(count) > limits.VECTOR_LANES:
            raise limits.exceeded(f"the type <{count} x {element}>", limits.VECTOR_LANES, "lanes")
        type = (types.vector_type if bracket == "<" else types.array_type)(element, int(count))
        return self._types.setdefault(key, self._ascend(type, [element]))

    def _struct(self, packed: bool, name: str) -> Type:
        if packed:
            self.tokens.pop()
        self.descend()
        fields = []
        while not self.accept("}"):
            fields.append(self.type())
        if packed:
            self.tokens.pop()
        return self._ascend(types.struct_type(fields, packed, name), fields)

    def _target_type(self) -> Type:
        """One with no other inside it ends at the first parenthesis, so it is known again by its tokens."""
        tokens = self.tokens
        end = len(tokens) - 1
        while tokens[end] != ")":
            end -= 1
        key = tuple(tokens[end:])
        known = self._types.get(key)
        if known is not None:
            del tokens[end:]
            return known
        type = self._new_target_type()
        return self._types.setdefault(key, type) if len(tokens) == end else type

    def _new_target_type(self) -> Type:
        self.tokens.pop()
        name = string_of(self.tokens.pop())
        self.descend()
        parameters, numbers = [], []
        while not self.accept(")"):
            if self.tokens[-1].isdigit():
                numbers.append(int(self.tokens.pop()))
            else:
                parameters.append(self.type())
        return self._ascend(types.target_type(name, parameters, numbers), parameters)

    def _named_type(self, word: str) -> Type:
        if _INTEGER_TYPE.match(word):
            if int(word[1:]) > limits.INTEGER_BITS:
                raise limits.exceeded(f"the type {word}", limits.INTEGER_BITS, "bits")
            return types.int_type(int(word[1:]))
        if word not in self.struct_texts:
            raise unsupported(f"the type {word}")
        outer = self.tokens
        self.start("{}" if self.struct_texts[word] == "opaque" else self.struct_texts[word])
        struct = self._struct(self.tokens.pop() == "<", name_of(word))
        self.tokens = outer
        return struct

    def attributes(self) -> Attributes:
        """Take every attribute that comes next. Linkages, conventions and flags have the same form, so they count."""
        tokens = self.tokens
        found: Attributes = {}
        while True:
            word = tokens[-1]
            if not _is_attribute(word):
                return found
            tokens.pop()
            if word[0] == "#":
                found.update(self._attribute_group(word))
            elif word[0] != '"' and tokens[-1] not in "(=" and word not in _WITH_ARGUMENT:
                found[word] = ""
            else:
                found[string_of(word) if word[0] == '"' else word] = self._argument_of(word)

    def parameter_attributes(self) -> Attributes:
        found = self.attributes()
        if "align" in found:
            found["align"] = alignment(found["align"], "byval" in found)
        return found

    def _attribute_group(self, name: str) -> Attributes:
        if name not in self._attribute_groups:
            outer = self.tokens
            self.start(self.attribute_texts[name])
            self.descend()
            self._attribute_groups[name], self.tokens = self.attributes(), outer
            self.depth -= 1
        return self._attribute_groups[name]

    def _argument_of(self, attribute: str) -> object:
        tokens = self.tokens
        if attribute in _TYPED_ATTRIBUTES and self.accept("("):
            type = self.type()
            tokens.pop()
            return type
        if tokens[-1] == "(":
            return " ".join(self.bracketed())
        if self.accept("=") or attribute in _WITH_ARGUMENT:
            return string_of(tokens.pop()) if tokens[-1][0] == '"' else tokens.pop()
        return ""
