"""Read: each input language has a folder here, and gives a module of our IR."""
