"""OpenCL's builtins as formulas: for shaders, and for the types that a device or its driver lacks.

GLSL.std.450 has neither the precision of OpenCL's float functions nor their special values.
"""
