"""Where each module goes, and writing it whole or not at all."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from spirvgen.cli.arguments import STANDARD_STREAM
from spirvgen.diagnostics import error, usage_error


def plan_outputs(inputs: list[str], output: str | None, suffix: str) -> list[Path | None]:
    """The file for each input, or None for standard output."""
    is_folder = output is not None and (output.endswith(("/", os.sep)) or os.path.isdir(output))
    if output is not None and not is_folder and len(inputs) > 1:
        raise usage_error(f"there are {len(inputs)} inputs, but -o names one file", "name a folder, ending in /")
    if inputs.count(STANDARD_STREAM) > 1:
        raise usage_error("standard input is named twice")
    paths = [_output_for(name, output, is_folder, suffix) for name in inputs]
    owners = {os.path.realpath(name): f"the input {name}" for name in inputs if name != STANDARD_STREAM}
    for name, path in zip(inputs, paths, strict=True):
        if path is not None:
            if os.path.realpath(path) in owners:
                raise usage_error(f"the output for {name}, {path}, would overwrite {owners[os.path.realpath(path)]}")
            owners[os.path.realpath(path)] = f"the output for {name}"
    return paths


def _output_for(name: str, output: str | None, is_folder: bool, suffix: str) -> Path | None:
    if output == STANDARD_STREAM or (output is None and name == STANDARD_STREAM):
        return None
    if output is not None and not is_folder:
        return Path(output)
    beside = Path(os.path.splitext("stdin" if name == STANDARD_STREAM else name)[0] + suffix)
    return beside if output is None else Path(output, beside.name)


def write_output(path: Path | None, data: bytes) -> None:
    try:
        if path is None:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # such as /dev/null, which must not be replaced
            path.write_bytes(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as failure:
        raise error("io", f"can't write {path or 'standard output'}: {failure.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
