"""Random control-flow graphs for the structurizer: `python -m tools.random_graphs --count 1000 [--vulkan]`."""
