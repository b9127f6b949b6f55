set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(fuzz)
if(NOT BUILD_TESTING)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_library(world STATIC sim/world.cpp sim/world_group.cpp sim/world_work.cpp)
target_include_directories(world PUBLIC sim)
target_link_libraries(world PUBLIC lastcall_daemon)

add_executable(simulate sim/simulate.cpp sim/history.cpp sim/promises.cpp)
add_executable(fleet sim/fleet.cpp)
target_link_libraries(simulate PRIVATE world)
target_link_libraries(fleet PRIVATE world)

set(LASTCALL_HISTORIES 20000 CACHE STRING "How many random histories the tests play")
add_test(NAME simulation COMMAND simulate ${LASTCALL_HISTORIES})
add_test(NAME fleet COMMAND fleet)
set_tests_properties(fleet PROPERTIES LABELS optimised)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE lastcall_cli world GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_precompile_headers(unit_tests PRIVATE <utility> <gmock/gmock.h> <gtest/gtest.h>)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
