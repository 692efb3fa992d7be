; RUN: --spirv-extensions=SPV_KHR_linkonce_odr | ON
; RUN: | OFF
; ON: LinkageAttributes "shared" LinkOnceODR
; OFF-NOT: LinkageAttributes "shared"
; OFF: LinkageAttributes "user" Export

define linkonce_odr i32 @shared() {
  ret i32 1
}

define i32 @user() {
  %one = call i32 @shared()
  ret i32 %one
}
