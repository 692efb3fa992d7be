"""Generators of random inputs, each with an oracle of its own."""
