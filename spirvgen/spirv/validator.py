"""Running `spirv-val`, and what it never accepts."""

from __future__ import annotations

import re
import subprocess
from typing import Final

from spirvgen.diagnostics import Diagnostic, InternalError, UsageError, error
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.environments import ENVIRONMENTS

# The grammar has these, but spirv-val 2026.4 refuses every module that holds one.
UNVALIDATED: Final = re.compile(r"OpTypeAvc.*|OpTaskSequenceCreate.*|InitMode.*")


def refuse_unvalidated(entry: grammar.Entry) -> None:
    if UNVALIDATED.fullmatch(entry.name):
        raise error("unsupported", f"{entry.name} has no form that spirv-val accepts")


def validate(binary: bytes, environment: str, version: int) -> None:
    import shutil  # slow to import

    program = shutil.which("spirv-val")
    if program is None:
        fix = "install SPIRV-Tools, for example with `conda install -c conda-forge spirv-tools`"
        raise UsageError(Diagnostic("missing-tool", "validation needs spirv-val, which is not on PATH", fix))
    name = ENVIRONMENTS[environment].validator_name or f"spv{grammar.version_text(version)}"
    done = subprocess.run([program, "--target-env", name, "-"], input=binary, capture_output=True, check=False)
    if done.returncode:
        said = (done.stderr + done.stdout).decode(errors="replace").strip()
        fix = "if spirv-val is recent, this is a bug in spirvgen: please report it"
        raise InternalError(Diagnostic("invalid-module", f"spirv-val refuses the module for {name}: {said}", fix))
