"""Phis of matrices. The first value to arrive decides whether the phi holds rows or columns."""

from __future__ import annotations

from spirvgen.ir.values import Block, Instruction, Value
from spirvgen.matrix.emitter import Emitter
from spirvgen.matrix.fusion import in_buffer, in_registers, write
from spirvgen.matrix.values import Matrix, Source, is_large
from spirvgen.matrix.views import View


class Join:
    """A small matrix has a phi for each piece. A large one is left in a mailbox by each parent block."""

    def __init__(self, b: Emitter, first: Source) -> None:
        self.shape, self.by_rows = first.shape, first.by_rows
        self.mailbox = View.buffer(b, first.element, self.shape, self.by_rows) if is_large(self.shape) else None
        self.sent: dict[Instruction, list[Value]] = {}  # the pieces, by the terminator that they go with
        self.phis: list[Value] = []

    def send(self, b: Emitter, source: Source, terminator: Instruction) -> None:
        if self.mailbox:
            write(b, source, self.mailbox)
        self.sent[terminator] = [] if self.mailbox else in_registers(b, source).held(b, self.by_rows).pieces

    def make_phis(self, b: Emitter) -> None:
        self.phis = [b.phi(piece.type) for piece in next(iter(self.sent.values()))]

    def receive(self, b: Emitter) -> Source:
        """The mailbox is copied, as the next value may be sent while this one is still in use."""
        if self.mailbox:
            return in_buffer(b, self.mailbox, self.by_rows)
        return Matrix.of_pieces(self.shape, self.by_rows, self.phis)

    def connect(self, b: Emitter, terminator: Instruction, parent: Block) -> None:
        for phi, piece in zip(self.phis, self.sent[terminator], strict=True):
            b.add_incoming(phi, piece, parent)
