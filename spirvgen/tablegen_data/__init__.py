"""Tables. `grammar.json` is generated from the Khronos grammar by `tools/tables/grammar.py`; the rest are ours."""
