"""Reading the input while LLVM is still checking it.

Text that LLVM 22 printed, as clang's and a `ModuleRef`'s, comes back from LLVM much as it went in. So such text is read
at once, on this core, and the result is kept if LLVM does print the same. Otherwise LLVM's text is read,
which it sends before its verifier runs.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Final

from spirvgen.frontend.reader import read_in_order
from spirvgen.ir.types import Type
from spirvgen.ir.values import Module

# Nothing has vouched for the text yet, and LLVM still holds its own copy, so the memory for it has to be bounded.
_LONGEST: Final = 4 << 20
_NOT_FOR_US: Final = (
    rb"<(?![0-9]{1,2} x )[^{a-z]",  # a vector of 100 lanes or more, since a splat costs a word for each
    rb'%""',  # a struct with an empty name, which would be spelled out wherever it is used
    rb"clang version (?!22\.)",  # LLVM would upgrade it
)
# LLVM reorders a block's parents in its comment, and resets an intrinsic's attributes, which renumbers the groups.
_UNSTABLE: Final = r'; [^";\n]*\n(?:declare [^@\n]*@llvm\..*)?'


class HeadStart:
    """Whatever goes wrong here is ignored: LLVM will say it better, or else the reader will say it again."""

    def __init__(self, data: bytes, handle_types: Mapping[int, Type]) -> None:
        self._data = data
        self._handle_types = handle_types
        self._guess: tuple[str, Module, object] | None = None  # the given text, what it holds, and its gist
        self.text = ""
        self.module: Module | None = None  # what `text` holds, which serves unless the verifier refuses it

    def read_given(self) -> None:
        data = self._data
        if not data.startswith(b"; ModuleID") or len(data) > _LONGEST:
            return
        if not any(re.search(pattern, data) for pattern in _NOT_FOR_US):
            with suppress(Exception):
                text = data.decode()
                self._guess = text, read_in_order(text), _gist(text.partition("\n")[2])

    def read_printed(self, printed: str) -> None:
        if self._guess and self._guess[2] == _gist(printed):
            self.text, self.module, _ = self._guess
        elif len(printed) <= _LONGEST:
            with suppress(Exception):
                self.text, self.module = printed, read_in_order(printed, self._handle_types)


def _gist(text: str) -> object:
    """All that the reader heeds, with each attribute group spelled out where it is named."""
    before, _, rest = text.partition("\nattributes ")
    table, _, after = rest.partition("\n\n")
    groups = dict(line.removeprefix("attributes ").partition(" = ")[::2] for line in table.split("\n"))
    pieces = re.split("(#[0-9]+)", re.sub(_UNSTABLE, ";", before))
    return pieces[::2], [groups.get(name) for name in pieces[1::2]], after
