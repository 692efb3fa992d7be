"""Metadata nodes, one at a time and on demand."""

from __future__ import annotations

import re
from typing import Any, Final

from spirvgen.frontend.llvm.operands import OperandParser
from spirvgen.frontend.llvm.syntax import string_of
from spirvgen.ir.metadata import Node, Reference

_STRINGS: Final = re.compile(r'!\{(?:!"[^"\\]*"(?:, )?)*\}')


def parse_metadata(parser: OperandParser, text: str) -> Any:
    if _STRINGS.fullmatch(text):  # as all that describes a kernel's arguments
        return Node("", tuple(text.split('"')[1::2]), {})
    parser.start(text)
    return _item(parser)


def _item(parser: OperandParser) -> Any:
    parser.accept("distinct")
    word = parser.tokens.pop()
    if word == "null":
        return None
    if word[-1] == '"' and word[0] in '!"':
        return string_of(word)
    if word[0] == "!":
        return Reference(word[1:]) if word[1:].isdigit() else _node(parser, word[1:])
    if word.lstrip("-").isdigit():
        return int(word)
    if word in ("true", "false"):
        return word == "true"
    if parser.begins_type(word):
        parser.tokens.append(word)
        return parser.typed_value()
    while parser.accept("|"):  # a set of flags
        word += f" {parser.tokens.pop()}"
    return word


def _node(parser: OperandParser, kind: str) -> Node:
    closing = "}" if parser.tokens.pop() == "{" else ")"
    items, fields = [], {}
    while not parser.accept(closing):
        if parser.tokens[-1][-1] == ":":
            name = parser.tokens.pop()[:-1]
            fields[name] = _node(parser, "") if parser.tokens[-1] == "{" else _item(parser)
        else:
            items.append(_item(parser))
    return Node(kind, tuple(items), fields)
