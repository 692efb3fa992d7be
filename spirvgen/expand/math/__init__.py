"""Arithmetic that is built from simpler instructions, for every target. `expand/library` builds on it."""
