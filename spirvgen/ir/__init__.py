"""Our IR: LLVM's types, values and instructions, with the tools to build, rewrite, print and check them."""
