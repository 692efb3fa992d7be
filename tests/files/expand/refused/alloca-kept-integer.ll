; Each iteration gets an alloca of its own, and a later one reads an earlier one's.
; CHECK-ERROR: an alloca in a loop whose address may outlive its iteration
define spir_kernel void @main_kernel(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %slot = alloca ptr
  %first = alloca i32
  store i32 0, ptr %first
  store ptr %first, ptr %slot
  %a0 = ptrtoint ptr %first to i64
  br label %loop
loop:
  %i = phi i32 [1, %entry], [%next, %loop]
  %a = phi i64 [%a0, %entry], [%a1, %loop]
  %node = alloca i32
  store i32 %i, ptr %node
  %before = inttoptr i64 %a to ptr
  %a1 = ptrtoint ptr %node to i64
  %seen = load i32, ptr %before
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, 3
  br i1 %more, label %loop, label %done
done:
  store i32 %seen, ptr addrspace(1) %out
  ret void
}
