"""The passes of the Vulkan stage. The pipeline imports this only for a Vulkan target."""

from spirvgen.context import Context
from spirvgen.vulkan.images import bind_images
from spirvgen.vulkan.interface import open_interfaces, set_modes
from spirvgen.vulkan.pointers import lower_pointers
from spirvgen.vulkan.prepare import inline_into_kernels
from spirvgen.vulkan.rules import expand_for_vulkan
from spirvgen.vulkan.structure import structurize


def structurize_all(context: Context) -> None:
    context.for_each_function(lambda function: structurize(context, function))


__all__ = [
    "bind_images",
    "expand_for_vulkan",
    "inline_into_kernels",
    "lower_pointers",
    "open_interfaces",
    "set_modes",
    "structurize_all",
]
