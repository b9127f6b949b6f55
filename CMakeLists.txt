cmake_minimum_required(VERSION 3.25)
project(lastcall VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Gets the work off an EC2 instance before the instance goes away")

option(LASTCALL_STATIC "Link every library statically, as packaging/dist does" OFF)
option(LASTCALL_WERROR "Treat compiler warnings in the agent as errors" ON)
option(LASTCALL_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(BUILD_TESTING "Build the unit tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(LASTCALL_STATIC)
  set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
  add_link_options(-Wno-odr)  # g++ 12 names the members of one coroutine's frame differently in each file
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

# A module can include only the headers of those that it uses.
lastcall_module(core USES deps::fmt)
lastcall_module(io USES core deps::compiled deps::curl deps::crypto)
lastcall_module(config USES io)
lastcall_module(aws USES io deps::pugixml)
lastcall_module(kube USES io deps::yaml)
lastcall_module(docker USES io)
lastcall_module(nomad USES config)
lastcall_module(workload USES aws kube docker nomad config)
lastcall_module(report USES aws config)
lastcall_module(history USES report)
# It reads gigabytes, and optimised for size it takes three times as long.
target_compile_options(lastcall_history PRIVATE "$<$<CONFIG:MinSizeRel>:-O2;-fno-lto>")
set_target_properties(lastcall_history PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
lastcall_module(daemon USES workload report)
lastcall_module(doctor USES daemon)
lastcall_module(drill USES daemon)
lastcall_module(cli USES doctor drill history)
# The system calls behind io's headers. The simulation links its own in place of these.
lastcall_module(os OBJECT USES io deps::systemd)

add_executable(lastcall agent/cli/main.cpp)
target_link_libraries(lastcall PRIVATE lastcall_cli lastcall_os)
if(LASTCALL_STATIC)
  set(link_order ${PROJECT_SOURCE_DIR}/packaging/static/order.ld)
  target_link_options(lastcall PRIVATE -T ${link_order})
  set_target_properties(lastcall PROPERTIES LINK_DEPENDS ${link_order})
endif()

install(TARGETS lastcall)
include(cmake/units.cmake)
include(packaging/install.cmake)

if(BUILD_TESTING OR LASTCALL_FUZZ)
  enable_testing()
  add_subdirectory(tests)
endif()
