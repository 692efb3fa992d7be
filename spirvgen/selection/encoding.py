"""The encoder as a pass. It can't be in `spirv/`, which knows nothing of the context."""

from __future__ import annotations

from spirvgen.context import Context
from spirvgen.spirv.encoder import encode


def encode_module(context: Context) -> None:
    context.binary = encode(context.sections)
