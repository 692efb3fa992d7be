"""Launch compiled kernels on numpy arrays. It needs the `opencl` or `vulkan` extra. The compiler never imports it.

    device = Device()
    program = device.load(spirvgen.compile(source, device.target))
    program.launch("saxpy", y, x, 2.0, len(y), global_size=len(y))

Only `opencl.py` and `vulkan/` know which API is underneath.
"""

try:
    import numpy  # noqa: F401
except ImportError as missing:
    raise ImportError("spirvgen.runtime needs numpy: install spirvgen[opencl] or spirvgen[vulkan]") from missing

from spirvgen.runtime.device import Device, Program
from spirvgen.runtime.resources import Buffer, Image, LaunchError, Local, Sampler

__all__ = ["Buffer", "Device", "Image", "LaunchError", "Local", "Program", "Sampler"]
