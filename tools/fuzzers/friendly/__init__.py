"""Well-typed and ill-typed SPIR-V-friendly IR over the whole grammar. Each case is to be refused, or valid."""
