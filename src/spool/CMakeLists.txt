posse_system_library(xxhash xxhash.h)
posse_component(spool PUBLIC posse::base posse::core PRIVATE system::xxhash)
