"""What lets LLVM 22 take the IR of other versions: edits of their text and bitcode, and typed pointers' handles."""
