"""The passes of the Vulkan stage. The pipeline imports this only for a Vulkan target."""

from spirvgen.vulkan.images import bind_images
from spirvgen.vulkan.interface import open_interfaces, set_modes
from spirvgen.vulkan.pointers import lower_pointers
from spirvgen.vulkan.prepare import inline_into_kernels
from spirvgen.vulkan.rules import expand_for_vulkan

__all__ = ["bind_images", "expand_for_vulkan", "inline_into_kernels", "lower_pointers", "open_interfaces", "set_modes"]
