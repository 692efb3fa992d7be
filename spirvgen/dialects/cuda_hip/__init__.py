"""What CUDA and HIP IR need, and the builtins of the C library and of `llvm.spv.*`, which share their code."""
