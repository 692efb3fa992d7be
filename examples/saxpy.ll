; y[i] = a * x[i] + y[i], with one work-item for each i below n.
target triple = "spirv64-unknown-unknown"

declare spir_func i64 @_Z13get_global_idj(i32)

define spir_kernel void @saxpy(ptr addrspace(1) %y, ptr addrspace(1) readonly %x, float %a, i32 %n) {
entry:
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %count = zext i32 %n to i64
  %inside = icmp ult i64 %i, %count
  br i1 %inside, label %update, label %done

update:
  %x.address = getelementptr float, ptr addrspace(1) %x, i64 %i
  %y.address = getelementptr float, ptr addrspace(1) %y, i64 %i
  %x.value = load float, ptr addrspace(1) %x.address
  %y.value = load float, ptr addrspace(1) %y.address
  %product = fmul float %a, %x.value
  %sum = fadd float %product, %y.value
  store float %sum, ptr addrspace(1) %y.address
  br label %done

done:
  ret void
}
