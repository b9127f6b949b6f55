set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_subdirectory(fuzz)
if(NOT BUILD_TESTING)
  return()
endif()

find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(sim)

set(simulated_modules core io config aws kube docker nomad workload report history daemon)
list(TRANSFORM simulated_modules REPLACE "^.+$" "$<TARGET_FILE:lastcall_\\0>")
add_test(NAME no_system_calls COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/no-system-calls ${simulated_modules})
add_test(NAME light_config_header COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/light-header
         ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include lastcall/config/config.hpp)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE lastcall_cli lastcall_os GTest::gmock_main)
target_compile_definitions(unit_tests PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_precompile_headers(unit_tests PRIVATE <utility> <gmock/gmock.h> <gtest/gtest.h>)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)
