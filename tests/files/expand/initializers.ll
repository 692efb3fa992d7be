; Initializers that a driver can't lay out as they are: packed, of odd widths, with addresses and with a long gap.
; expect: 00000005 89abcdef 00000001 00000b1a 0000002a 00000000 00000007
; CHECK: OpConstantNull
target datalayout = "e-i64:64"
target triple = "spirv64-unknown-unknown"

%record = type <{ i3, i65, <4 x i3>, ptr addrspace(1), [1000 x i8], {}, i24 }>

@table = internal addrspace(1) constant [2 x i32] [i32 41, i32 42]
@record = internal addrspace(1) constant %record <{
  i3 5, i65 u0x10123456789ABCDEF, <4 x i3> <i3 2, i3 3, i3 4, i3 5>,
  ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @table, i32 1), [1000 x i8] zeroinitializer, {} {}, i24 7
}>

define internal spir_func void @read(ptr addrspace(1) %out, ptr addrspace(1) %record, i32 %index) noinline {
  %p0 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 0
  %p1 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 1
  %p2 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 2
  %p3 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 3
  %p4 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 4, i32 %index
  %p6 = getelementptr %record, ptr addrspace(1) %record, i32 0, i32 6
  %small = load i3, ptr addrspace(1) %p0, align 1
  %wide = load i65, ptr addrspace(1) %p1, align 1
  %lanes = load i12, ptr addrspace(1) %p2, align 1
  %address = load ptr addrspace(1), ptr addrspace(1) %p3, align 1
  %pointee = load i32, ptr addrspace(1) %address
  %gap = load i8, ptr addrspace(1) %p4
  %last = load i24, ptr addrspace(1) %p6, align 1
  %top = lshr i65 %wide, 64
  %w0 = zext i3 %small to i32
  %w1 = trunc i65 %wide to i32
  %w2 = trunc i65 %top to i32
  %w3 = zext i12 %lanes to i32
  %w5 = zext i8 %gap to i32
  %w6 = zext i24 %last to i32
  %v0 = insertvalue [7 x i32] poison, i32 %w0, 0
  %v1 = insertvalue [7 x i32] %v0, i32 %w1, 1
  %v2 = insertvalue [7 x i32] %v1, i32 %w2, 2
  %v3 = insertvalue [7 x i32] %v2, i32 %w3, 3
  %v4 = insertvalue [7 x i32] %v3, i32 %pointee, 4
  %v5 = insertvalue [7 x i32] %v4, i32 %w5, 5
  %v6 = insertvalue [7 x i32] %v5, i32 %w6, 6
  store [7 x i32] %v6, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_func void @read(ptr addrspace(1) %out, ptr addrspace(1) @record, i32 999)
  ret void
}
