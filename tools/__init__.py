"""Development tools. Run one from the repository's root as `python -m tools.NAME`."""
