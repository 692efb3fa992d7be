"""Tables. `grammar.json` is generated from the Khronos grammar by `tools/generate_tables.py`; the rest are ours."""
