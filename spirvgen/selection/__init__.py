"""Select: each instruction becomes words, and what it needs of the target is required as it does."""
