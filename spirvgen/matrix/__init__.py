"""Lower matrices: afterwards no `llvm.matrix.*` is left.

To LLVM a matrix is a flat vector, and only the intrinsics know its shape. `shapes.py` spreads their shapes to the
instructions around them, and `lowering.py` turns each shaped value into a `Source`, which can produce any tile of it:

| source   | is                                                  | transposed, it is           |
| Matrix   | columns or rows in registers                        | the same lines, as rows     |
| View     | columns or rows in memory                           | the same memory, as rows    |
| Splat    | one scalar everywhere                               | the same scalar             |
| Lanewise | an operation on each element, yet to be done        | that of transposed operands |
| Product  | a product of two views, yet to be done, in a loop   | that of swapped transposes  |

So transposes cancel, sink and fold by themselves, and lanes move only where a user needs its operand the other way.
A small value is computed where it stands. A large one waits for its user if it can, so that a whole expression
becomes one nest of loops over tiles (`fusion.py`); otherwise it goes to a private buffer.
"""
