# lastcall_module(NAME [OBJECT] USES ...): the library lastcall_NAME, from the sources under agent/NAME/.

# Designated initialisers leave members to their defaults on purpose.
set(LASTCALL_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND LASTCALL_WARNINGS -Wno-mismatched-new-delete)  # at -O2 it misreads Asio's allocator for coroutines
  if(CMAKE_UNITY_BUILD)
    list(APPEND LASTCALL_WARNINGS -Wno-subobject-linkage)  # it takes each included source for a header
  endif()
endif()
if(LASTCALL_WERROR)
  list(APPEND LASTCALL_WARNINGS -Werror)
endif()

function(lastcall_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module OBJECT "" USES)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS agent/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM module_USES PREPEND lastcall_ REGEX "^[a-z]+$")

  set(target lastcall_${name})
  if(module_OBJECT)
    add_library(${target} OBJECT ${sources})
  else()
    add_library(${target} STATIC ${sources})
  endif()

  # Each module has an include folder that holds only its own headers, so an include across layers does not compile.
  set(headers ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${headers}/lastcall)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/lastcall/${name} ${headers}/lastcall/${name} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${headers})
  target_link_libraries(${target} PUBLIC ${module_USES})
  target_compile_definitions(${target} PUBLIC LASTCALL_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE ${LASTCALL_WARNINGS})

  # Most of a file's compile time is these headers.
  if(name STREQUAL "core")
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <functional> <map> <random> <set> <variant> <fmt/format.h>)
  elseif(name STREQUAL "io")
    target_precompile_headers(${target} PRIVATE <utility> <algorithm> <deque> <filesystem> <functional> <list> <map> <random>
                              <set> <variant> <fmt/format.h> <boost/json/value.hpp>
                              <boost/asio/awaitable.hpp> <boost/asio/io_context.hpp> <boost/asio/steady_timer.hpp>)
  else()
    target_precompile_headers(${target} REUSE_FROM lastcall_io)
  endif()
endfunction()
