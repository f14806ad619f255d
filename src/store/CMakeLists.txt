find_package(SQLite3 REQUIRED)
posse_component(store PUBLIC posse::wire posse::spool PRIVATE SQLite::SQLite3)
