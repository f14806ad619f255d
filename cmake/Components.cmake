# Makes the current folder's sources the library posse::NAME. A component sees only the symbols of
# what it names, so the linker enforces the direction of dependencies.
function(posse_component name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(posse_${name} STATIC ${sources})
  add_library(posse::${name} ALIAS posse_${name})
  target_include_directories(posse_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(posse_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Finds a library whose Debian package ships no CMake files, as the target system::NAME.
function(posse_system_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(system::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(system::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
