"""Generators of the tables that are checked in."""
