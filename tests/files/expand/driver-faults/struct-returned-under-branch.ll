; expect: 00003039 00006072
; CHECK-SKIP: intel: its vectorizer crashes on a struct that a call returns under a branch, outside the kernel
target triple = "spirv64-unknown-unknown"

define internal spir_func { i32, i32 } @f({ i32, i32 } %a) noinline {
  %x = extractvalue { i32, i32 } %a, 0
  %y = add i32 %x, %x
  %r = insertvalue { i32, i32 } %a, i32 %y, 1
  ret { i32, i32 } %r
}

define internal spir_func { i32, i32 } @g({ i32, i32 } %a) noinline {
  %x = extractvalue { i32, i32 } %a, 1
  %y = mul i32 %x, %x
  %r = insertvalue { i32, i32 } %a, i32 %y, 0
  ret { i32, i32 } %r
}

define internal spir_func void @h(ptr addrspace(1) %out, ptr addrspace(1) %in) noinline {
  %c = load i1, ptr addrspace(1) %in
  %x = load { i32, i32 }, ptr addrspace(1) %in
  br i1 %c, label %a, label %b
a:
  %p = call spir_func { i32, i32 } @f({ i32, i32 } %x)
  br label %j
b:
  %q = call spir_func { i32, i32 } @g({ i32, i32 } %x)
  br label %j
j:
  %r = phi { i32, i32 } [ %p, %a ], [ %q, %b ]
  store { i32, i32 } %r, ptr addrspace(1) %out
  ret void
}

define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  call spir_func void @h(ptr addrspace(1) %out, ptr addrspace(1) %in)
  ret void
}
