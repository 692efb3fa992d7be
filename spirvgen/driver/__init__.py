"""The driver: the loop that runs the stages, and what it hands to each pass."""
