"""The child process of `pipelines`, since a panic of wgpu ends its process: a device that promises only the least."""

from __future__ import annotations

import sys
from multiprocessing.connection import Connection

import wgpu

from spirvgen.runtime.webgpu.locks import with_locks
from tools.drivers.process import serve

_UNUSED_BINDING = 999
_DEFAULT_LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-sampled-textures-per-shader-stage": 16,
    "max-storage-textures-per-shader-stage": 4,
    "max-compute-workgroup-storage-size": 16384,
    "max-compute-invocations-per-workgroup": 256,
}


class PlainDevice:
    def __init__(self) -> None:
        self.device = wgpu.gpu.request_adapter_sync().request_device_sync(required_limits=_DEFAULT_LIMITS)

    def run(self, code: bytes, kernel: str) -> str | None:
        try:
            module = self.device.create_shader_module(code=with_locks(code, kernel, _UNUSED_BINDING) or code)
            self.device.create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": kernel})
        except wgpu.GPUError as failure:
            return " ".join(str(failure).split())
        return None


if __name__ == "__main__":
    serve(PlainDevice(), Connection(int(sys.argv[2])))
