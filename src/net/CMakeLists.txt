find_path(ASIO_INCLUDE_DIR asio/io_context.hpp REQUIRED)
posse_component(net PUBLIC posse::wire)
target_include_directories(posse_net SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
