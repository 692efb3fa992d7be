"""A loaded module, and the launch of one of its kernels.

WebGPU takes sizes as literals and forbids aliases, so each pipeline has a module that is rewritten for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import wgpu

from spirvgen.diagnostics import CompileError
from spirvgen.reflection import Binding, Kernel, Reflection, Trap
from spirvgen.runtime import reports
from spirvgen.runtime.backend import Dispatch, Driver, Grid, Work
from spirvgen.runtime.resources import LaunchError
from spirvgen.runtime.shaders import MOST_PIPELINES, Plan, RangeLimits, ShaderModule
from spirvgen.runtime.webgpu.commands import Commands, doing
from spirvgen.runtime.webgpu.locks import LOCKS, with_locks
from spirvgen.runtime.webgpu.memory import Buffer, Texture
from spirvgen.spirv.specialization import specialize


class _Pipeline(NamedTuple):
    compiled: Any
    layout: Any
    locks: list[dict[str, Any]]  # an entry for the bind group, if the kernel needs them


class Program(ShaderModule):
    def __init__(self, driver: Driver, commands: Commands, binary: bytes, reflection: Reflection) -> None:
        limits = commands.device.limits
        ranges = RangeLimits(limits["min-storage-buffer-offset-alignment"], limits["max-storage-buffer-binding-size"])
        super().__init__(driver, reflection, ranges)
        self._commands, self._device, self._binary = commands, commands.device, binary
        self._pipelines: dict[object, _Pipeline] = {}

    def prepare(self, kernel: Kernel, grid: Grid, local_sizes: Sequence[int]) -> Dispatch:
        return partial(self._launch, kernel, Plan(self, kernel, grid, local_sizes))

    def _launch(self, kernel: Kernel, plan: Plan, is_timed: bool, bound: list[Any]) -> Work:
        ranges, constants = plan.views(bound)
        servers: dict[Buffer, int] = {}  # the one binding of each allocation
        aliases = {at: to for at, (buffer, _, _) in ranges.items() if (to := servers.setdefault(buffer, at)) != at}
        textures = _textures(kernel, bound)
        pipeline = self._pipeline(kernel, plan.constants | constants, aliases, textures)
        report = self._take_reports() if self.reports_from(kernel) else None

        def resource(binding: Binding) -> Any:
            if binding.number in textures:
                return textures[binding.number].view
            if binding.content == "values":
                return {"buffer": self._device.create_buffer_with_data(data=plan.block(bound), usage="UNIFORM")}
            if binding.content == "argument":
                buffer, start, size = ranges[binding.number]
                return {"buffer": buffer.native, "offset": start, "size": size}
            hidden = report if binding.content == "reports" else self.globals
            return {"buffer": (hidden or self.dummy(binding.number)).native}

        def record(encoder: Any) -> None:
            entries = [
                {"binding": one.number, "resource": resource(one)}
                for one in kernel.bindings
                if one.number not in aliases
            ] + pipeline.locks
            compute = encoder.begin_compute_pass()
            compute.set_pipeline(pipeline.compiled)
            compute.set_bind_group(0, self._device.create_bind_group(layout=pipeline.layout, entries=entries))
            compute.dispatch_workgroups(*plan.counts)
            compute.end()

        return self._commands.run(
            "run it", record, partial(self._collect, kernel, report) if report else None, is_timed
        )

    def _take_reports(self) -> Buffer:
        spare, size = self.spare_reports, reports.buffer_size(self.reflection)
        report: Buffer = spare.pop() if spare else Buffer(self._commands, size)
        with doing("copy to the device"):
            self._device.queue.write_buffer(report.native, 0, reports.empty_header(size))
        return report

    def _collect(self, kernel: Kernel, report: Buffer) -> Trap | None:
        try:
            return reports.collect(self.reflection, kernel.name, partial(report.fetch, 0))
        finally:
            self.spare_reports.append(report)

    def _pipeline(
        self, kernel: Kernel, constants: dict[int, int], aliases: dict[int, int], textures: dict[int, Texture]
    ) -> _Pipeline:
        formats = {one.number: textures[one.number].format for one in kernel.bindings if one.kind == "storage-texture"}
        key = kernel.name, *(tuple(one.items()) for one in (constants, aliases, formats))
        if key not in self._pipelines:
            if len(self._pipelines) >= MOST_PIPELINES:
                self._pipelines.clear()
            try:
                code = specialize(self._binary, self.reflection, kernel.name, constants, aliases, formats)
            except CompileError as failure:
                raise LaunchError(failure.diagnostics[0].message) from None
            written = {aliases.get(one.number, one.number) for one in kernel.bindings if one.kind == "storage"}
            entries = [
                _entry(one, one.number in written, textures) for one in kernel.bindings if one.number not in aliases
            ]
            number, locks = 1 + max((one.number for one in kernel.bindings), default=0), []
            is_over_vulkan = self._device.adapter.info["backend_type"] == "Vulkan"
            if is_over_vulkan and (locked := with_locks(code, kernel.name, number)):
                entries.append(_entry(Binding(number, "storage", "locks"), True, {}))
                buffer = Buffer(self._commands, 4 * LOCKS).native
                code, locks = locked, [{"binding": number, "resource": {"buffer": buffer}}]
            with doing("build the kernel"):
                layout = self._device.create_bind_group_layout(entries=entries)
                compiled = self._device.create_compute_pipeline(
                    layout=self._device.create_pipeline_layout(bind_group_layouts=[layout]),
                    compute={"module": self._device.create_shader_module(code=code), "entry_point": kernel.name},
                )
            self._pipelines[key] = _Pipeline(compiled, layout, locks)
        return self._pipelines[key]


def _textures(kernel: Kernel, bound: list[Any]) -> dict[int, Texture]:
    given = {one.binding: value for one, value in zip(kernel.arguments, bound, strict=True) if one.kind == "image"}
    used = {one.number: (one, given[one.number]) for one in kernel.bindings if one.number in given}
    for binding, image in used.values():
        if image._storage.texel != binding.texel:
            raise LaunchError(f"takes an image of {binding.texel} texels, not {image!r}")
        if binding.kind == "storage-texture" and not image.native.usage & wgpu.TextureUsage.STORAGE_BINDING:
            raise LaunchError(f"the device can't write to {image!r}")
    return {number: image._storage for number, (_, image) in used.items()}


def _entry(binding: Binding, is_written: bool, textures: dict[int, Texture]) -> dict[str, Any]:
    entry: dict[str, Any] = {"binding": binding.number, "visibility": wgpu.ShaderStage.COMPUTE}
    if not (texture := textures.get(binding.number)):
        return entry | {"buffer": {"type": "storage" if is_written else binding.kind}}
    if binding.kind == "texture":
        texel = "unfilterable-float" if binding.texel == "float" else binding.texel
        return entry | {"texture": {"sample_type": texel, "view_dimension": texture.dimension}}
    access = {"access": "write-only", "format": texture.format, "view_dimension": texture.dimension}
    return entry | {"storage_texture": access}
