"""Running `spirv-val`."""

from __future__ import annotations

import shutil
import subprocess

from spirvgen.diagnostics import Diagnostic, InternalError, UsageError
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.environments import ENVIRONMENTS


def validate(binary: bytes, environment: str, version: int) -> None:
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
