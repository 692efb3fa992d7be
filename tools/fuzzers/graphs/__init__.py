"""Random control-flow graphs for the structurizer: `python -m tools.fuzzers.graphs --count 1000 [--vulkan]`."""
