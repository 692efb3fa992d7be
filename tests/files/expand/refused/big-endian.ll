; CHECK-ERROR: a big-endian data layout
target triple = "spirv64-unknown-unknown"

target datalayout = "E"
