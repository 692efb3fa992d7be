; With no data layout, the target decides.
; RUN: -mtriple=spirv32-unknown-unknown | NARROW
; RUN: | WIDE
; NARROW-NOT: Int64
; NARROW: OpMemoryModel Physical32 OpenCL
; WIDE: OpMemoryModel Physical64 OpenCL
declare i32 @_Z13get_global_idj(i32)

define spir_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @_Z13get_global_idj(i32 0)
  %slot = getelementptr i32, ptr addrspace(1) %p, i32 %id
  store i32 %id, ptr addrspace(1) %slot
  ret void
}
