# The real agent, with world/os in place of agent/os.
file(GLOB_RECURSE world_sources CONFIGURE_DEPENDS world/*.cpp)
add_library(world OBJECT ${world_sources})
target_include_directories(world PUBLIC .)
target_link_libraries(world PUBLIC lastcall_daemon)

file(GLOB history_sources CONFIGURE_DEPENDS checker/*.cpp history/*.cpp)
add_executable(simulate ${history_sources})
target_link_libraries(simulate PRIVATE world)
set(LASTCALL_HISTORIES 1000 CACHE STRING "How many random histories the tests play")
add_test(NAME simulation COMMAND simulate ${LASTCALL_HISTORIES})

file(GLOB scenario_sources CONFIGURE_DEPENDS scenarios/*.cpp)
add_executable(scenario_tests ${scenario_sources})
target_link_libraries(scenario_tests PRIVATE world GTest::gmock_main)
gtest_discover_tests(scenario_tests DISCOVERY_MODE PRE_TEST)

add_executable(fleet fleet.cpp)
target_include_directories(fleet PRIVATE .)
target_link_libraries(fleet PRIVATE lastcall_core)
add_test(NAME fleet COMMAND fleet)
set_tests_properties(fleet PROPERTIES LABELS optimised)
