"""Checks of arithmetic on the drivers, against references of their own."""
