cmake_minimum_required(VERSION 3.22)
project(Posse VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(POSSE_TESTS "Build the unit tests" OFF)
option(POSSE_FUZZERS "Build the fuzzers (needs clang)" OFF)
option(POSSE_BENCH "Build the benchmarks' floor programs" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlapping copies in ordinary std::string sums.
  add_compile_options(-Wno-restrict)
endif()

include(cmake/Components.cmake)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

foreach(component base core formats wire spool store exec net node client cli)
  add_subdirectory(src/${component})
endforeach()

if(POSSE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(POSSE_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(POSSE_BENCH)
  add_subdirectory(bench)
endif()
