"""SPIR-V itself: its grammar, what a module requires, its sections, its binary and text forms, and its validator."""
