"""The device of `tools.drivers.process` for Vulkan. It is spirvgen's own runtime, without the checks of arguments."""

from __future__ import annotations

import ctypes
import dataclasses
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spirvgen import Reflection, reflection
from spirvgen.runtime import resources
from spirvgen.runtime.vulkan import Vulkan
from spirvgen.runtime.vulkan.physical import physical_devices
from tools.drivers import LAYER_LOG, Argument, Image, Launch, Local, Sampler

_ORDERS = {1: "R", 2: "RG", 4: "RGBA"}
_QUOTED_LOG = 3000  # characters


class Device:
    """Lavapipe. A module gets just the features that its reflection lists, so that the layers check the list too."""

    def __init__(self) -> None:
        [self.physical] = physical_devices()
        self.opened: dict[tuple[str, ...], Vulkan] = {}
        self.log_position = 0
        if "VK_INSTANCE_LAYERS" in os.environ and not Path(LAYER_LOG).exists():
            raise SystemExit("the validation layers did not load")
        ctypes.CDLL(None).fflush(None)
        os.ftruncate(sys.stdout.fileno(), 0)  # the layers' greeting is no kernel's output

    def run(self, code: bytes, launches: Sequence[Launch], module: Reflection) -> list[list[Argument]] | str:
        """Return each launch's arguments after the run, or what the driver or the layers refused."""
        step, results = "building", []
        try:
            driver = self._open(module)
            program = driver.build(code, module)
            self._check_log()
            for launch in launches:
                step = f"launching {launch.kernel}"
                if launch.kernel not in module.kernels:
                    raise resources.LaunchError("the module has no such kernel")
                results.append(_launch(driver, program, module.kernels[launch.kernel], launch))
                self._check_log()
        except resources.LaunchError as failure:
            return f"{step}: {failure}\n{self._new_log()}"
        return results

    def _open(self, module: Reflection) -> Vulkan:
        if lacking := self.physical.lacks(module):
            raise resources.LaunchError(f"the device lacks {', '.join(lacking)}")
        needs = (*module.features, *module.device_extensions)
        if needs not in self.opened:
            self.opened[needs] = Vulkan(self.physical, only=module)
        return self.opened[needs]

    def _check_log(self) -> None:
        if errors := self._new_log():
            raise resources.LaunchError(f"the validation layers object:\n{errors}")

    def _new_log(self) -> str:
        with open(LAYER_LOG, "ab+") as log:
            log.seek(self.log_position)
            written = log.read()
        self.log_position += len(written)
        return written.decode(errors="replace").strip()[:_QUOTED_LOG]


def _launch(driver: Vulkan, program: object, kernel: reflection.Kernel, launch: Launch) -> list[Argument]:
    if len(launch.arguments) != len(kernel.arguments):
        raise resources.LaunchError(f"it takes {len(kernel.arguments)} arguments, not {len(launch.arguments)}")
    bound = [_upload(driver, *pair) for pair in zip(kernel.arguments, launch.arguments, strict=True)]
    group = tuple(launch.local_size or kernel.workgroup_size or ())
    if kernel.workgroup_size not in (None, (*group, 1, 1)[:3]):
        raise resources.LaunchError(f"it fixes its workgroup size at {kernel.workgroup_size}")
    if any(total % size for total, size in zip((*launch.global_size, 1, 1), group, strict=False)):
        raise resources.LaunchError(f"{launch.global_size} is no multiple of {group}")
    grid = resources.Grid(tuple(launch.global_size), group or None, tuple(launch.offset or ()) or None)
    driver.launch(program, kernel, bound, grid)
    return list(map(_download, launch.arguments, bound))


def _upload(driver: Vulkan, declared: reflection.Argument, argument: Argument) -> resources.Bound:
    match declared.kind, argument:
        case "buffer", np.ndarray():
            return resources.Buffer(driver, argument)
        case "buffer", None:
            return None
        case "value", np.generic() | bytes() if len(memoryview(argument).tobytes()) == declared.size:
            return memoryview(argument).tobytes()
        case "local", Local(size):
            return resources.Local(size)
        case "image", Image(pixels, kind, order, channel_type) if order in (None, _ORDERS.get(pixels.shape[-1])):
            return resources.Image(driver, pixels, kind.removeprefix("IMAGE").lower(), "NORM" in (channel_type or ""))
        case "sampler", Sampler(normalized, addressing, filter):
            return resources.Sampler(normalized=normalized, addressing=addressing.lower(), filter=filter.lower())
    raise resources.LaunchError(f"{argument!r} can't be passed as the {declared.kind} {declared.type} {declared.name}")


def _download(argument: Argument, bound: resources.Bound) -> Argument:
    if isinstance(argument, Image) and isinstance(bound, resources.Image):
        return dataclasses.replace(argument, pixels=bound.read())
    return bound.read() if isinstance(bound, resources.Buffer) else argument
