"""Compile inputs under combinations of options, since a fault may need two or three of them at once.

The axes are the target, debug info, the optimizer and the extensions. A combination passes if it gives a valid module
with the right results, or a refusal that the plain combination for its target gives too.
"""
