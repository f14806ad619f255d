find_package(GTest REQUIRED)
posse_system_library(rapidcheck rapidcheck.h)

# Each folder tests the component of the same name, and links to nothing above it.
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(component ${entries})
  file(GLOB sources CONFIGURE_DEPENDS ${component}/*.cpp)
  if(sources)
    add_executable(${component}_test ${sources})
    target_include_directories(${component}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${component}_test
      PRIVATE posse::${component} GTest::gtest_main system::rapidcheck)
    add_test(NAME ${component} COMMAND ${component}_test)
    set_tests_properties(${component} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endforeach()
