"""Read: LLVM parses, upgrades, verifies and prints the input, and our reader builds our IR from that text."""
