"""Simplify: afterwards every call is direct, and every pointer is in an address space that SPIR-V can give it."""
