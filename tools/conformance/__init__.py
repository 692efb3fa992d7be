"""Checks against what others wrote down: piglit's tests and the overloads in clang's header."""
