"""OpenCL's float functions for shaders, since GLSL.std.450 has neither their precision nor their special values."""
