"""Emit intrinsics: annotate every value with its SPIR-V type, and track every constant."""
