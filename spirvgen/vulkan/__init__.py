"""Lowering kernels to Vulkan compute shaders."""
