; RUN: | CHECK,NAMED
; RUN: --strip | CHECK,STRIPPED
; NAMED: OpName {{%[0-9]+}} "hidden"
; STRIPPED-NOT: OpName
; CHECK-NOT: "unused
; CHECK: LinkageAttributes "offered" Export
; CHECK: LinkageAttributes "wanted" Import
; CHECK: LinkageAttributes "elsewhere" Import
; CHECK: LinkageAttributes "here" Export
; CHECK-NOT: LinkageAttributes
@offered = addrspace(1) global i32 1
@wanted = external addrspace(1) global i32
@unused.variable = external addrspace(1) global i32

declare void @elsewhere(ptr addrspace(1))
declare void @unused.function()

define internal void @hidden() {
  call void @elsewhere(ptr addrspace(1) @wanted)
  ret void
}

define void @here() {
  call void @hidden()
  ret void
}
