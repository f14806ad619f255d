posse_component(exec PUBLIC posse::wire PRIVATE posse::spool)
