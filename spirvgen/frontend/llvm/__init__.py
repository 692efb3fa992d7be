"""LLVM IR: LLVM parses and prints it in a worker process, and the reader builds our IR from the printed text."""
