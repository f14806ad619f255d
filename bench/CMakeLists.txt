add_executable(spawn_floor spawn_floor.cpp)
target_link_libraries(spawn_floor PRIVATE Threads::Threads)
