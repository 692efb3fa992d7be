"""Arithmetic that is built from simpler instructions, for every target. `vulkan/math` builds its library on it."""
