"""Traps in a kernel that has barriers.

A work-item that returns at a trap misses the barriers after it. Just the possibility makes PoCL run the branches round
the trap alike for all work-items. So it goes on to the next point that its whole workgroup reaches together instead.
There the workgroup learns of it and leaves as one, and only then does the work-item carry out its trap.
"""

from __future__ import annotations

from collections.abc import Collection

from spirvgen.driver.job import Job
from spirvgen.ir.barriers import Scope, barrier
from spirvgen.ir.builder import Builder
from spirvgen.ir.call_graph import callee_of, callers_in
from spirvgen.ir.cfg import Dominators, NearestDominators, order_blocks, postorder, predecessors
from spirvgen.ir.constants import i32, known_bits
from spirvgen.ir.ops import CONVERGENT, SPIRV_ACCESSES, TRAPS
from spirvgen.ir.rewrite import Rewriter
from spirvgen.ir.types import I32, LOCAL, VOID
from spirvgen.ir.values import Block, Function, Instruction, Module, Undef, Value, Variable


def synchronizing_functions(module: Module) -> set[Function]:
    """Those that a workgroup must run together."""
    direct = [one for one in module.functions if any(_is_barrier(x, ()) for x in one.instructions())]
    return set(postorder(direct, callers_in(module).__getitem__)) if direct else set()


def _is_barrier(instruction: Instruction, synchronizing: Collection[Function]) -> bool:
    if instruction.op in CONVERGENT and instruction.op not in SPIRV_ACCESSES:
        return bool(instruction.operands) and known_bits(instruction.operands[0]) == Scope.WORKGROUP
    return callee_of(instruction) in synchronizing


def regroup_at_traps(job: Job, kernel: Function, synchronizing: Collection[Function]) -> None:
    splitting = _Splitting(kernel, synchronizing)
    splitting.run()
    order_blocks(kernel)
    parents = predecessors(kernel.blocks)
    exits = [one for one in kernel.blocks if one.instructions[-1].op == "ret" and one not in splitting.traps]
    live = set(postorder(exits, parents.__getitem__))
    doomed = set(postorder(filter(parents.__contains__, splitting.traps), parents.__getitem__)) - live
    meeting_after = _meeting_points([one for one in kernel.blocks if one in live], splitting.barriers, _loops(kernel))
    edges = [(one, to) for one in meeting_after for to in dict.fromkeys(one.successors) if to in doomed]
    if edges:
        _reroute(job, kernel, edges, meeting_after)
        order_blocks(kernel)
        _restore_dominance(job, kernel)


class _Splitting(Rewriter):
    """Ends a block at each trap, and gives each barrier and each choice of paths a block of its own."""

    def __init__(self, kernel: Function, synchronizing: Collection[Function]) -> None:
        super().__init__(kernel)
        self.synchronizing = synchronizing
        self.traps: list[Block] = []
        self.barriers: list[Block] = []
        # Triton for AMDGPU has a barrier before a trap, where only the work-items that failed come.
        self.stray = {
            one
            for block in kernel.blocks[1:]
            if any(x.op in TRAPS for x in block.instructions)
            for one in block.instructions
            if one.op == "spirv.ControlBarrier"
        }

    def visit(self, instruction: Instruction) -> Value:
        if instruction in self.stray:
            return instruction
        is_barrier = _is_barrier(instruction, self.synchronizing)
        if is_barrier or (instruction.op != "phi" and len(instruction.blocks) > 1):
            self._split()
        self.emit(instruction)
        if is_barrier:
            self.barriers.append(self.block)
            self._split()
        elif instruction.op in TRAPS:
            self.traps.append(self.terminate("ret", []))
            self.enter(Block())
        return instruction

    def _split(self) -> None:
        self.jump(following := Block())
        self.enter(following)


def _loops(kernel: Function) -> dict[Block, list[Block]]:
    """The blocks of each loop, by its header."""
    dominators = Dominators(kernel)
    parents, loops = dominators.predecessors, {}
    for header in kernel.blocks:
        if latches := [one for one in parents[header] if dominators.dominates(header, one)]:
            outside, parents[header] = parents[header], []
            loops[header] = postorder(latches, parents.__getitem__)
            parents[header] = outside
    return loops


def _meeting_points(blocks: list[Block], barriers: list[Block], loops: dict[Block, list[Block]]) -> dict[Block, Block]:
    """For each block that work-items may run apart, the next one that they run together, unless that is the end.

    They run a barrier together, and so each branch that decides whether they reach such a block. The header of a
    loop round one counts too, as a detour into the middle of the loop would make it irreducible.
    """
    end, mirrors = Block(), {block: Block() for block in blocks}
    targets: dict[Block, list[Block]] = {one: [] for one in (end, *mirrors.values())}
    for block in blocks:
        for successor in [mirrors[one] for one in block.successors if one in mirrors] or [end]:
            targets[successor].append(mirrors[block])
    b = Builder(Function("", VOID, []))
    for mirror, backwards in targets.items():
        b.enter(mirror)
        b.terminate("br", [], backwards)
    after = Dominators(b.function)  # of the reversed graph
    deciders: dict[Block, dict[Block, None]] = {one: {} for one in targets}
    for branch in mirrors.values():
        for runner in after.predecessors[branch]:
            while runner is not after.parent[branch] and branch not in deciders[runner]:
                deciders[runner][branch] = None
                runner = after.parent[runner]
    together = set(postorder([mirrors[one] for one in barriers if one in mirrors], deciders.__getitem__))
    headers = [mirrors[one] for one, body in loops.items() if any(mirrors.get(block) in together for block in body)]
    together.update(postorder(headers, deciders.__getitem__))
    nearest, originals = NearestDominators(after, together), {mirror: one for one, mirror in mirrors.items()}
    found = {block: nearest.above(mirror) for block, mirror in mirrors.items() if mirror not in together}
    return {block: originals[mirror] for block, mirror in found.items() if mirror}


def _reroute(job: Job, kernel: Function, edges: list[tuple[Block, Block]], meeting_after: dict[Block, Block]) -> None:
    stops = Variable(f"{kernel.name}.stops", I32, LOCAL)
    stops.initializer = Undef(I32)
    job.module.variables.append(stops)
    b, entry = Builder(kernel), kernel.blocks[0]
    taken = b.alloca(I32, 4)  # the number of the edge
    b.store(i32(0), taken, 4)
    b.store(i32(0), stops, 4)
    barrier(b, is_local=True)
    entry.instructions[:0] = b.block.instructions
    leave, resumptions = Block(), []
    for number, (block, trap) in enumerate(edges, 1):
        b.enter(detour := Block())
        b.store(i32(number), taken, 4)
        b.store(i32(1), stops, 4)
        b.jump(meeting_after[block])
        for phi in meeting_after[block].phis():
            phi.operands, phi.blocks = [*phi.operands, Undef(phi.type)], [*phi.blocks, detour]
        block.instructions[-1].blocks = [detour if one is trap else one for one in block.successors]
        b.enter(Block())
        resumptions.append(b.jump(trap))
        _change_parent(trap, block, b.block)
    for meeting in dict.fromkeys(meeting_after[block] for block, _ in edges):
        b.enter(rest := Block())
        phis = meeting.phis()
        rest.instructions, meeting.instructions, b.block = meeting.instructions[len(phis) :], phis, meeting
        for successor in rest.successors:
            _change_parent(successor, meeting, rest)
        barrier(b, is_local=True)
        must_stop = b.icmp("ne", b.load(I32, stops, 4), 0)
        barrier(b, is_local=True)  # so that all have read it before any sets it again
        b.branch(must_stop, leave, rest)
    b.enter(leave)
    number_taken = b.load(I32, taken, 4)
    for number, resumption in enumerate(resumptions, 1):
        b.branch(b.icmp("eq", number_taken, number), resumption, other := Block())
        b.enter(other)
    b.terminate("ret", [])


def _change_parent(block: Block, old: Block, new: Block) -> None:
    for phi in block.phis():
        phi.blocks = [new if parent is old else parent for parent in phi.blocks]


def _restore_dominance(job: Job, kernel: Function) -> None:
    """A value whose definition a detour passes by goes through a variable. The detour itself never uses it."""
    dominators = Dominators(kernel)
    home: dict[Value, Block] = {one: block for block in kernel.blocks for one in block.instructions}
    slots: dict[Value, Value] = {}
    ahead: dict[Instruction, list[Instruction]] = {}  # what to put in front of each
    b, align = Builder(kernel), job.module.layout.align

    def build_before(instruction: Instruction) -> None:
        b.block = Block()
        b.block.instructions = ahead.setdefault(instruction, [])

    def reaches(value: Value, user: Instruction) -> bool:
        return value not in home or dominators.dominates(home[value], home[user])

    for instruction in kernel.instructions():
        for index, value in enumerate(instruction.operands):
            user = instruction.blocks[index].instructions[-1] if instruction.op == "phi" else instruction
            if not reaches(value, user):
                if value not in slots:
                    build_before(kernel.blocks[0].instructions[0])
                    slots[value] = b.alloca(value.type, align(value.type))
                    build_before(home[value].instructions[-1])
                    b.store(value, slots[value], align(value.type))
                build_before(user)
                instruction.operands[index] = b.load(value.type, slots[value], align(value.type))
    for block in kernel.blocks:
        block.instructions = [one for old in block.instructions for one in (*ahead.get(old, ()), old)]
    kernel.observed = {at: x for at, x in kernel.observed.items() if at not in home or reaches(x, at)}
