posse_component(client PUBLIC posse::store PRIVATE posse::node posse::formats)
