find_package(CLI11 REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(posse ${sources})
target_link_libraries(posse PRIVATE posse::client posse::formats posse::exec CLI11::CLI11)
target_compile_definitions(posse PRIVATE POSSE_VERSION="${PROJECT_VERSION}")
# Each slot forks this program, and pays for every library mapped and every symbol bound lazily.
target_link_options(posse PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,now)
install(TARGETS posse)
