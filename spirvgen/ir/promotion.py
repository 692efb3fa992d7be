"""Promoting allocas to SSA values: phis at iterated dominance frontiers, then one walk of the dominator tree."""

from __future__ import annotations

from spirvgen.ir.cfg import Dominators, NearestDominators, postorder
from spirvgen.ir.cleanup import is_plain, replace_values
from spirvgen.ir.values import Block, Function, Instruction, Undef, Value

_Values = dict[Value, Value]  # by variable
_Edges = dict[Block, list[Block]]


def promote_allocas(function: Function, dominators: Dominators | None = None) -> None:
    """Those that are only loaded and stored, whole."""
    variables = _promotable(function)
    if not variables:
        return
    dominators = dominators or Dominators(function)
    phis = _place_phis(function, variables, dominators)
    replace_values(function, _rename(function, variables, phis, dominators))


def _promotable(function: Function) -> _Values:
    """Each with the value that it starts with."""
    instructions = function.instructions()
    variables: _Values = {one: Undef(one.value_type) for one in instructions if one.op == "alloca" and not one.operands}
    candidates = set(variables)
    for instruction in instructions if variables else ():
        operands = instruction.operands
        if candidates.isdisjoint(operands):
            continue
        if instruction.op in ("load", "store") and is_plain(instruction) and operands[-1] in variables:
            accessed = operands[0] if instruction.op == "store" else instruction
            operands = operands[:-1] if accessed.type is variables[operands[-1]].type else operands
        for operand in operands:
            variables.pop(operand, None)
    return variables


def _frontiers(dominators: Dominators) -> _Edges:
    parents = dominators.predecessors
    frontiers: _Edges = {block: [] for block in parents}
    for join in parents:
        for block in parents[join]:
            while block is not dominators.parent[join] and frontiers[block][-1:] != [join]:
                frontiers[block].append(join)
                block = dominators.parent[block]
    return frontiers


def _place_phis(
    function: Function, variables: _Values, dominators: Dominators
) -> dict[Block, dict[Value, Instruction]]:
    writers: dict[Value, dict[Block, None]] = {variable: {} for variable in variables}
    readers: dict[Value, list[Block]] = {variable: [] for variable in variables}  # of a value from an earlier block
    for block in function.blocks:
        for access in block.instructions:
            if access.op in ("load", "store") and (variable := access.operands[-1]) in variables:
                if access.op == "store":
                    writers[variable][block] = None
                elif block not in writers[variable]:
                    readers[variable].append(block)
    frontiers = _frontiers(dominators)
    phis: dict[Block, dict[Value, Instruction]] = {block: {} for block in function.blocks}
    for variable, initial in variables.items():
        joins = _joins(writers[variable], readers[variable], frontiers, dominators)
        for join in _live(joins, writers[variable], readers[variable], dominators):
            phi = phis[join][variable] = Instruction("phi", initial.type, [])
            phi.name, phi.blocks = variable.name, []
    return phis


def _joins(writers: dict[Block, None], readers: list[Block], frontiers: _Edges, dominators: Dominators) -> list[Block]:
    """Where a variable's values meet. If one store comes before every load, no join outside its reach matters."""
    if not writers or not readers:
        return []
    first = next(iter(writers))
    is_scoped = all(reader is not first and dominators.dominates(first, reader) for reader in readers)

    def joins_after(block: Block) -> list[Block]:
        if not is_scoped:
            return frontiers[block]
        return [join for join in frontiers[block] if join is not first and dominators.dominates(first, join)]

    return postorder([join for block in writers for join in joins_after(block)], joins_after)


def _live(joins: list[Block], writers: dict[Block, None], readers: list[Block], dominators: Dominators) -> list[Block]:
    """The joins whose phi a load would use. Each early exit would add an entry to the others, which is quadratic."""
    if not joins:
        return []
    is_join, definitions = set(joins), NearestDominators(dominators, {*joins, *writers})

    def phis_leaving(blocks: list[Block]) -> list[Block]:
        return [found for found in map(definitions.above, blocks) if found is not None and found not in writers]

    read = [reader for reader in readers if reader in is_join]
    read += phis_leaving([dominators.parent[reader] for reader in readers if reader not in is_join])
    return postorder(read, lambda join: phis_leaving(dominators.predecessors[join]))


def _rename(
    function: Function, current: _Values, phis: dict[Block, dict[Value, Instruction]], dominators: Dominators
) -> _Values:
    """Drops the variables with their loads and stores. Returns what each load would have read."""
    loaded: _Values = {}
    pending: list[Block | _Values] = [function.blocks[0]]
    while pending:
        block = pending.pop()
        if not isinstance(block, Block):  # back from a subtree
            current.update(block)
            continue
        earlier = {variable: current[variable] for variable in phis[block]}
        current.update(phis[block])
        instructions, block.instructions = block.instructions, list(phis[block].values())
        for one in instructions:
            if one.op == "load" and one.operands[0] in current:
                loaded[one] = current[one.operands[0]]
            elif one.op == "store" and (variable := one.operands[1]) in current:
                earlier.setdefault(variable, current[variable])
                current[variable] = one.operands[0]
            elif one not in current:
                block.instructions.append(one)
        for successor in dict.fromkeys(block.successors):
            for variable, phi in phis[successor].items():
                assert isinstance(phi.blocks, list)
                phi.operands.append(current[variable])
                phi.blocks.append(block)
        pending += [earlier, *dominators.children[block]]
    return loaded
