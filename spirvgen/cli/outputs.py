"""Where each module and its reflection go, and writing them whole or not at all."""

from __future__ import annotations

import argparse
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from spirvgen.cli.arguments import STANDARD_STREAM
from spirvgen.diagnostics import error, usage_error


class Outputs(NamedTuple):
    """Each is a file's name, "-" for standard output, or None if it isn't wanted."""

    module: str | None
    reflection: str | None


def plan_outputs(inputs: list[str], arguments: argparse.Namespace) -> list[Outputs]:
    if inputs.count(STANDARD_STREAM) > 1:
        raise usage_error("standard input is named twice")
    modules: list[str | None] = [None] * len(inputs)
    reflections = modules
    if not arguments.check and arguments.filetype != "null":
        modules = _destinations(inputs, "-o", arguments.output, ".spvasm" if arguments.filetype == "asm" else ".spv")
        if STANDARD_STREAM in modules and arguments.filetype == "obj" and sys.stdout.isatty():
            raise usage_error("a binary module is not for a terminal", "add -S, or -o FILE")
    if arguments.reflect is not None:
        reflections = _destinations(inputs, "--reflect", arguments.reflect, ".json")
    plans = list(map(Outputs, modules, reflections))
    read = [name for name in (*inputs, *arguments.link) if name != STANDARD_STREAM]
    owners = {os.path.realpath(name): f"the input {name}" for name in read}
    for name, plan in zip(inputs, plans, strict=True):
        for output in filter(None, plan):
            place = output if output == STANDARD_STREAM else os.path.realpath(output)
            if place in owners:
                raise usage_error(f"the output for {name}, {output}, would overwrite {owners[place]}")
            owners[place] = f"an output for {name}"
    return plans


def _destinations(inputs: list[str], flag: str, given: str | None, suffix: str) -> list[str | None]:
    if given == "":
        raise usage_error(f"{flag} names no file")
    if given is not None and (given == STANDARD_STREAM or not (given.endswith(("/", os.sep)) or os.path.isdir(given))):
        if len(inputs) > 1:
            raise usage_error(
                f"there are {len(inputs)} inputs, but {flag} names one file", "name a folder, ending in /"
            )
        return [given]
    if given is None:
        return [name if name == STANDARD_STREAM else os.path.splitext(name)[0] + suffix for name in inputs]
    stems = ["stdin" if name == STANDARD_STREAM else os.path.splitext(os.path.basename(name))[0] for name in inputs]
    return [os.path.join(given, stem + suffix) for stem in stems]


def write_outputs(contents: Mapping[str, bytes]) -> None:
    """No file is replaced until all are written."""
    drafts: dict[str, str] = {}
    name = ""
    try:
        for name, data in contents.items():
            if name == STANDARD_STREAM:
                _write_standard_output(data)
            elif os.path.exists(name) and not os.path.isfile(name):  # such as /dev/null, which must not be replaced
                _write(name, data)
            else:
                folder = os.path.dirname(os.path.realpath(name))
                os.makedirs(folder, exist_ok=True)
                drafts[name] = os.path.join(folder, f".spirvgen-{os.urandom(8).hex()}.tmp")
                _write(drafts[name], data)
                with suppress(OSError):
                    os.chmod(drafts[name], stat.S_IMODE(os.stat(name).st_mode))
        for name, draft in drafts.items():
            os.replace(draft, os.path.realpath(name))
    except OSError as failure:
        shown = "standard output" if name == STANDARD_STREAM else name
        raise error("io", f"can't write {shown}: {failure.strerror}") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                os.unlink(draft)


def _write(name: str, data: bytes) -> None:
    with open(name, "wb") as file:
        file.write(data)


def _write_standard_output(data: bytes) -> None:
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()  # or Python would try again as it ends, and print a traceback
        raise
