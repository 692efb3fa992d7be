"""Every extension that `--spirv-extensions` takes, and what it changes."""

from __future__ import annotations

from typing import Final

from spirvgen.spirv import grammar
from spirvgen.spirv.availability import Limits
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.validator import UNVALIDATED
from spirvgen.tablegen_data.extensions import EFFECTS

ONLY_ACCEPTED: Final = "only accepted"
_KERNEL_VENDORS: Final = ("INTEL", "ALTERA")  # the others' extensions are for shaders, unless they have a row
# What each table's entries are called in the IR.
_REACHED_BY: Final = {
    "Op": "`__spirv_*` calls",
    "BuiltIn": "builtin variables",
    "Decoration": "decorations",
    "ExecutionMode": "execution modes",
}


def effects() -> dict[str, str]:
    everything = Requirements(Limits("opencl", 10, 16, "", frozenset(grammar.extension_names()), None))
    reached: dict[str, dict[str, None]] = {}
    for table, form in _REACHED_BY.items():
        for entry in grammar.entries(table):
            for extension in grammar.enabling_extensions(entry) if _is_usable(everything, entry) else ():
                reached.setdefault(extension, {})[form] = None
    described = {}
    for name in grammar.extension_names():
        row = next((EFFECTS[spelling] for spelling in grammar.spellings(name) if spelling in EFFECTS), None)
        forms = reached.get(name) if grammar.vendor(name) in _KERNEL_VENDORS else None
        described[name] = row or (f"allows its {' and '.join(forms)}" if forms else ONLY_ACCEPTED)
    return described


def _is_usable(requirements: Requirements, entry: grammar.Entry) -> bool:
    return requirements.is_available(entry) and not UNVALIDATED.fullmatch(entry.name)


def listing() -> str:
    described = effects()
    width = max(map(len, described))
    return "".join(f"{name:{width}}  {effect.replace('`', '')}\n" for name, effect in described.items())
