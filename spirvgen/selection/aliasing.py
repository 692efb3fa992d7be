"""`!alias.scope` and `!noalias`, as the memory operands of SPV_INTEL_memory_access_aliasing."""

from __future__ import annotations

from typing import Any, Final

from spirvgen.driver.job import Job
from spirvgen.ir.metadata import Node
from spirvgen.ir.values import Instruction

_MASKS: Final = {"alias.scope": "AliasScopeINTELMask", "noalias": "NoAliasINTELMask"}  # in the order of their bits


class Aliasing:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.metadata = job.module.metadata
        self.declared: dict[int, int] = {}  # by the identity of a node, which the metadata table keeps alive

    def memory_operands(self, access: Instruction) -> tuple[int, list[int]]:
        """The bits to add to an access's mask, and their parameters."""
        mask, lists = 0, []
        for kind, name in _MASKS.items():
            node = self.metadata.resolve(access.attachments.get(kind))
            scopes = [self._scope(scope) for scope in self.metadata.items(node)]
            if scopes:
                mask |= self.job.requirements.require("MemoryAccess", name).number
                lists.append(self._declare("OpAliasScopeListDeclINTEL", node, *scopes))
        return mask, lists

    def _scope(self, scope: Node) -> int:
        domain = self._declare("OpAliasDomainDeclINTEL", self.metadata.items(scope)[1])
        return self._declare("OpAliasScopeDeclINTEL", scope, domain)

    def _declare(self, name: str, node: Any, *operands: int) -> int:
        sections = self.job.emission.sections
        if id(node) not in self.declared:
            self.declared[id(node)] = sections.new_id()
            sections.emit(sections.annotations, name, self.declared[id(node)], *operands)
        return self.declared[id(node)]
