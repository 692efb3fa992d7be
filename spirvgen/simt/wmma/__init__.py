"""`wmma` as cooperative matrices, in the kernels that never depend on which lane holds which element."""
