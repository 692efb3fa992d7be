"""Expand: afterwards only types and operations that the target has are left.

One sweep does it. Each instruction goes to `Expander.emit`, which hands it to a rule; whatever that rule builds goes
to `emit` in turn. So a rule may use any type and any operation that is simpler than its own, and the rules compose: a
`ctpop` of `<5 x i70>` becomes five of `i70`, each of those two of `i64`.

A value of a type that the target lacks is held as `Parts`. See `legality.py` for what its parts are.
"""
