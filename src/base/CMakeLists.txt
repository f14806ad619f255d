posse_component(base PUBLIC fmt::fmt)
