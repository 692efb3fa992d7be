; The address space shows only inside a type, as in what a SYCL kernel captures.
; CHECK-NOT: DeviceOnly
; CHECK: OpTypePointer CrossWorkgroup
; CHECK-NOT: DeviceOnly

target triple = "spir64"

%capture = type { i32, ptr addrspace(5) }

define spir_kernel void @k(ptr byval(%capture) align 8 %captured, ptr addrspace(1) %out) {
  %count = load i32, ptr %captured
  store i32 %count, ptr addrspace(1) %out
  ret void
}
