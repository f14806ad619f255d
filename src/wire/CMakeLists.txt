find_program(FLATC flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
posse_system_library(zstd zstd.h)
posse_component(wire PUBLIC posse::base posse::core PRIVATE system::zstd)

set(generated ${PROJECT_BINARY_DIR}/generated)
set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/records.fbs ${CMAKE_CURRENT_SOURCE_DIR}/messages.fbs)
set(headers ${generated}/records_generated.h ${generated}/messages_generated.h)
add_custom_command(OUTPUT ${headers} DEPENDS ${schemas}
                   COMMAND ${FLATC} --cpp --scoped-enums -o ${generated} ${schemas})
target_sources(posse_wire PRIVATE ${headers})
target_include_directories(posse_wire SYSTEM PRIVATE ${generated} ${FLATBUFFERS_INCLUDE_DIR})
