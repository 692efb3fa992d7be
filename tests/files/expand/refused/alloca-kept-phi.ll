; CHECK-ERROR: an alloca in a loop whose address may outlive its iteration
; CHECK-ERROR: move the alloca to the entry block
target triple = "spirv64-unknown-unknown"

define spir_func void @culprit(i1 %again) {
entry:
  br label %loop
loop:
  %previous = phi ptr [ null, %entry ], [ %node, %loop ]
  %node = alloca ptr
  store ptr %previous, ptr %node
  br i1 %again, label %loop, label %done
done:
  ret void
}
