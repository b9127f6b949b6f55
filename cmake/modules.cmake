# lastcall_module(NAME USES ...): the library lastcall_NAME, from agent/NAME/*.cpp.

# Designated initialisers leave members to their defaults on purpose.
set(LASTCALL_WARNINGS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND LASTCALL_WARNINGS -Wno-subobject-linkage)  # it takes each included source for a header
endif()
if(LASTCALL_WERROR)
  list(APPEND LASTCALL_WARNINGS -Werror)
endif()

function(lastcall_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" USES)
  file(GLOB sources CONFIGURE_DEPENDS agent/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM module_USES PREPEND lastcall_ REGEX "^[a-z]+$")

  set(target lastcall_${name})
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} PUBLIC include)
  target_link_libraries(${target} PUBLIC ${module_USES})
  target_compile_definitions(${target} PUBLIC LASTCALL_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE ${LASTCALL_WARNINGS})

  # Most of a file's compile time is these headers.
  if(name STREQUAL "core")
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <functional> <map> <random> <set> <variant>
                              <fmt/format.h> <boost/system/result.hpp>)
  elseif(name STREQUAL "io")
    target_precompile_headers(${target} PRIVATE <utility> <algorithm> <deque> <filesystem> <functional> <list> <map> <random>
                              <set> <variant> <fmt/format.h> <boost/system/result.hpp> <boost/json/value.hpp>
                              <boost/asio/awaitable.hpp> <boost/asio/io_context.hpp> <boost/asio/steady_timer.hpp>)
  else()
    target_precompile_headers(${target} REUSE_FROM lastcall_io)
  endif()
endfunction()
