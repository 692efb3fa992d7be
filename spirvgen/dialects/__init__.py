"""Map dialects: each call of a builtin becomes one canonical operation, or a few instructions around one.

| operation  | is                                                                              |
| llvm.NAME  | an intrinsic without its type suffixes, for `expand` to deal with               |
| ocl.NAME   | an instruction of OpenCL.std                                                    |
| spirv.NAME | the instruction OpNAME; the grammar says which operands are ids, which literals |

A builtin variable is a variable in the input address space with a `BuiltIn` decoration.
"""
