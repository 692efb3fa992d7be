"""Generators of inputs, options and call sequences that look for faults, each with an oracle of its own."""
