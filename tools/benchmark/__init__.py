"""Measure spirvgen against each of its targets for speed, memory and size, and say which are met.

Contenders take turns and the best of a few repeats counts, so that noise falls on all alike. What is timed is an
installed wheel of the working tree, from `tools.builds`.
"""
