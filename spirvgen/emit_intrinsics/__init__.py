"""Emit intrinsics: annotate every value with its SPIR-V type, and track the constants that each function uses."""
