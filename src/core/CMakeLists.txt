posse_component(core)
