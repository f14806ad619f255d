posse_component(node PUBLIC posse::store posse::exec PRIVATE posse::net)
