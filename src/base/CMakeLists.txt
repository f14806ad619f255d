posse_component(base PUBLIC fmt::fmt Threads::Threads)
