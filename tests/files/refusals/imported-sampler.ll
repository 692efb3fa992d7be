; CHECK-ERROR: the imported handle @sampler can't be expressed
@sampler = external addrspace(2) constant target("spirv.Sampler")

define target("spirv.Sampler") @f() {
  %s = load target("spirv.Sampler"), ptr addrspace(2) @sampler
  ret target("spirv.Sampler") %s
}
