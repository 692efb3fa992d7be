"""A differential tester: random programs run on the host and, through SPIR-V, on OpenCL drivers."""
