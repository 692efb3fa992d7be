; CHECK-ERROR: a cycle of initializers, through @pong
; CHECK-ERROR: set the pointer in a kernel
target triple = "spirv64-unknown-unknown"

@ping = addrspace(1) global ptr addrspace(1) @pong
@pong = addrspace(1) global ptr addrspace(1) @ping
