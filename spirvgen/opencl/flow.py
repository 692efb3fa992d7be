"""Control flow that OpenCL's drivers mishandle."""

from __future__ import annotations

from collections import Counter

from spirvgen.driver.job import Job
from spirvgen.driver.passes import function_pass
from spirvgen.driver.quirks import Quirk
from spirvgen.ir.builder import Builder
from spirvgen.ir.cfg import Dominators, edges_back
from spirvgen.ir.values import Block, Function


def _has_irreducible_flow(job: Job) -> bool:
    return job.avoids(Quirk.IRREDUCIBLE_FLOW) and not all(map(_is_reducible, job.module.definitions()))


@function_pass("make-reducible", when=_has_irreducible_flow)
def make_reducible(job: Job, function: Function) -> None:
    if not _is_reducible(function):
        from spirvgen.vulkan.structure import unify_loop_entries  # few functions need it

        unify_loop_entries(job, function)


def _is_reducible(function: Function) -> bool:
    if not edges_back(function.blocks):
        return True
    dominators = Dominators(function)
    return all(dominators.dominates(target, source) for source, target in edges_back(dominators.order))


def _has_switches(job: Job) -> bool:
    """A new census would take longer."""
    ends = (block.instructions[-1] for function in job.module.functions for block in function.blocks)
    return job.avoids(Quirk.CASES_INTO_PHIS) and any(last.op == "switch" for last in ends)


@function_pass("forward-cases", when=_has_switches)
def forward_cases(job: Job, function: Function) -> None:
    b, blocks, function.blocks = Builder(function), function.blocks, []
    forwarders: dict[Block, dict[Block, Block]] = {}  # by the target, then by the switch's block
    for block in blocks:
        function.blocks.append(block)
        b.model = last = block.instructions[-1]
        counts = Counter(last.blocks).items() if len(last.blocks) > len(set(last.blocks)) else ()
        repeated = [target for target, count in counts if count > 1 and target.phis()]
        for target in repeated:
            b.enter(Block())
            forwarders.setdefault(target, {})[block] = b.jump(target)
        if repeated:
            last.blocks = [forwarders.get(target, {}).get(block, target) for target in last.blocks]
    for target, parents in forwarders.items():
        for phi in target.phis():
            phi.blocks = [parents.get(parent, parent) for parent in phi.blocks]
