"""Pre-legalize: consume the annotations, so that each instruction can be selected on its own."""
