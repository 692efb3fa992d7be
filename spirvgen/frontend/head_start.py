"""Reading the input while LLVM is still checking it.

Text that LLVM 22 printed, as clang's and a `ModuleRef`'s, comes back from LLVM much as it went in. So such text is read
at once, on this core, and the result is kept if LLVM does print the same. Otherwise LLVM's text is read as usual.
"""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Final

from spirvgen.frontend.reader import read_module
from spirvgen.ir.values import Module

# Nothing has vouched for the text yet, so the memory that it can take has to be bounded.
_LONGEST: Final = 4 << 20
_NOT_FOR_US: Final = (
    rb"<(?![0-9]{1,2} x )[^{a-z]",  # a vector of 100 lanes or more, since a splat costs a word for each
    rb'%""',  # a struct with an empty name, which would be spelled out wherever it is used
    rb"clang version (?!22\.)",  # LLVM would upgrade it
)
# LLVM reorders a block's parents in its comment, and resets an intrinsic's attributes, which renumbers the groups.
_UNSTABLE: Final = r'; [^";\n]*\n(?:declare [^@\n]*@llvm\..*)?'


class HeadStart:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self.text = ""
        self._gist: object = None
        self._module: Module | None = None

    def read(self) -> None:
        data = self._data
        if not data.startswith(b"; ModuleID") or len(data) > _LONGEST:
            return
        if not any(re.search(pattern, data) for pattern in _NOT_FOR_US):
            with suppress(Exception):  # whatever is wrong with the text, LLVM will say it better
                self.text = data.decode()
                self._module, self._gist = read_module(self.text), _gist(self.text.partition("\n")[2])

    def module_if_same(self, printed: str) -> Module | None:
        return self._module if self._module and self._gist == _gist(printed) else None


def _gist(text: str) -> object:
    """All that the reader heeds, with each attribute group spelled out where it is named."""
    before, _, rest = text.partition("\nattributes ")
    table, _, after = rest.partition("\n\n")
    groups = dict(line.removeprefix("attributes ").partition(" = ")[::2] for line in table.split("\n"))
    pieces = re.split("(#[0-9]+)", re.sub(_UNSTABLE, ";", before))
    return pieces[::2], [groups.get(name) for name in pieces[1::2]], after
