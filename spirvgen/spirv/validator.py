"""Running `spirv-val`, and what it never accepts."""

from __future__ import annotations

import re
import subprocess
from typing import Final

from spirvgen.diagnostics import Diagnostic, InternalError, UsageError, error
from spirvgen.spirv import grammar
from spirvgen.tablegen_data.environments import ENVIRONMENTS

# The grammar has these, but spirv-val 2026.4 refuses every module that holds one.
UNVALIDATED: Final = re.compile(r"OpType(Avc|Vme).*|OpTaskSequenceCreate.*")


def refuse_unvalidated(entry: grammar.Entry) -> None:
    if UNVALIDATED.fullmatch(entry.name):
        raise error("unsupported", f"{entry.name} has no form that spirv-val accepts")


def validate(binary: bytes, environment: str, version: int) -> None:
    import shutil  # these are slow to import
    import tempfile

    program = shutil.which("spirv-val")
    if program is None:
        fix = "install SPIRV-Tools, for example with `conda install -c conda-forge spirv-tools`"
        raise UsageError(Diagnostic("missing-tool", "validation needs spirv-val, which is not on PATH", fix))
    name = ENVIRONMENTS[environment].validator_name or f"spv{grammar.version_text(version)}"
    with tempfile.TemporaryFile() as module:  # writing to a pipe might raise SIGPIPE in the host
        module.write(binary)
        module.seek(0)
        done = subprocess.run([program, "--target-env", name, "-"], stdin=module, capture_output=True, check=False)
    said = (done.stderr + done.stdout).decode(errors="replace").strip()
    if done.returncode or re.search("(?m)^error:", said):  # a host that ignores SIGCHLD gets no exit status
        fix = "if spirv-val is recent, this is a bug in spirvgen: please report it"
        raise InternalError(Diagnostic("invalid-module", f"spirv-val refuses the module for {name}: {said}", fix))
