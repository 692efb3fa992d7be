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

# Nothing has vouched for the text yet, so these bound the memory that it can take: a splat costs a word for each lane.
_LONGEST: Final = 4 << 20
_LONG_VECTOR: Final = rb"<(?![0-9]{1,2} x )[^{a-z]"
_OTHER_RELEASE: Final = rb"clang version (?!22\.)"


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
        if not re.search(_LONG_VECTOR, data) and not re.search(_OTHER_RELEASE, data):
            with suppress(Exception):  # whatever is wrong with the text, LLVM will say it better
                self.text = data.decode()
                self._module, self._gist = read_module(self.text), _gist(self.text.partition("\n")[2])

    def module_if_same(self, printed: str) -> Module | None:
        return self._module if self._module and self._gist == _gist(printed) else None


def _gist(text: str) -> object:
    """All that the reader heeds. LLVM reorders a block's parents, and resets an intrinsic's attributes, which
    renumbers the groups."""
    groups = dict(re.findall(r"\nattributes (#[0-9]+) = (.*)", text))
    headers = re.findall(r"\nde(?:fine|clare) (?![^(]*@llvm\.).*", text)
    attributes = [[groups.get(name) for name in re.findall("#[0-9]+", header)] for header in headers]
    text = re.sub(r"\n(?:; Function Attrs:.*(?=\nde)|attributes #.*)", "", text)
    text = re.sub(r': +; preds = [^"\n]*\n', ":\n", text)
    return re.sub("#[0-9]+", "#", text), attributes
