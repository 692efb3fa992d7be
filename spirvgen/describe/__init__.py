"""Describe: tell the caller how to launch the encoded module, and what it still lacks."""
