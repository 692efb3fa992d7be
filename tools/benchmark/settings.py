"""What one run of the benchmark measures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tools import builds, corpus


@dataclass(frozen=True)
class Settings:
    programs: Sequence[corpus.Program]
    level: str
    repeats: int
    drivers: Sequence[str]
    shapes: Sequence[str]
    scale: float
    scaling_build: str
    installed: dict[str, builds.Build] = field(default_factory=dict)

    def build(self, kind: str) -> builds.Build:
        """Installed once, so that an edit during the run doesn't change what is measured."""
        if kind not in self.installed:
            self.installed[kind] = builds.install(kind)
        return self.installed[kind]

    def ir(self, program: corpus.Program) -> Path:
        return program.ir("spirv64", self.level)
