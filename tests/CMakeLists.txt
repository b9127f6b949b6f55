set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(fuzz)
if(NOT BUILD_TESTING)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(sim)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE lastcall_cli lastcall_os GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_precompile_headers(unit_tests PRIVATE <utility> <gmock/gmock.h> <gtest/gtest.h>)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
