; RUN: --spirv-extensions=SPV_INTEL_memory_access_aliasing | ON
; RUN: | OFF
; ON: [[DOMAIN:%[0-9]+]] = OpAliasDomainDeclINTEL
; ON: [[SCOPE:%[0-9]+]] = OpAliasScopeDeclINTEL [[DOMAIN]]
; ON: [[LIST:%[0-9]+]] = OpAliasScopeListDeclINTEL [[SCOPE]]
; ON: OpLoad {{.*}} Aligned|AliasScopeINTELMask 4 [[LIST]]
; ON: OpStore {{.*}} Aligned|NoAliasINTELMask 4 [[LIST]]
; OFF-NOT: Alias

define void @copy(ptr addrspace(1) %to, ptr addrspace(1) %from) {
  %x = load i32, ptr addrspace(1) %from, !alias.scope !0
  store i32 %x, ptr addrspace(1) %to, !noalias !0
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"from"}
!2 = distinct !{!2, !"copy"}
