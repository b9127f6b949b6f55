# The libraries, as deps::NAME.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(lastcall_dependency name module)
  pkg_check_modules(${name} REQUIRED ${module})
  add_library(deps::${name} INTERFACE IMPORTED)
  target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIRS})
  if(LASTCALL_STATIC)
    target_link_libraries(deps::${name} INTERFACE ${${name}_STATIC_LDFLAGS})
  else()
    target_link_libraries(deps::${name} INTERFACE ${${name}_LDFLAGS})
  endif()
endfunction()

lastcall_dependency(curl libcurl>=7.88)
lastcall_dependency(systemd libsystemd)
lastcall_dependency(crypto libcrypto)
lastcall_dependency(pugixml pugixml)
lastcall_dependency(yaml yaml-cpp)

# Boost, toml++ and CLI11 are used as headers. So is fmt in a static build, as Debian has no archive of it.
if(LASTCALL_STATIC)
  add_library(deps::fmt INTERFACE IMPORTED)
  target_compile_definitions(deps::fmt INTERFACE FMT_HEADER_ONLY)
else()
  lastcall_dependency(fmt fmt)
endif()

find_path(BOOST_INCLUDE_DIR boost/json/src.hpp REQUIRED)
add_library(deps::boost INTERFACE IMPORTED)
target_include_directories(deps::boost INTERFACE ${BOOST_INCLUDE_DIR})
target_compile_definitions(deps::boost INTERFACE
  BOOST_ASIO_SEPARATE_COMPILATION BOOST_ASIO_NO_DEPRECATED BOOST_ASIO_NO_TS_EXECUTORS)

# The parts of Asio and Boost.JSON that are not templates, compiled once.
file(CONFIGURE OUTPUT boost_asio.cpp CONTENT "#include <utility>\n#include <boost/asio/impl/src.hpp>\n")
file(CONFIGURE OUTPUT boost_json.cpp CONTENT "#include <boost/json/src.hpp>\n")
add_library(deps_compiled STATIC ${PROJECT_BINARY_DIR}/boost_asio.cpp ${PROJECT_BINARY_DIR}/boost_json.cpp)
target_link_libraries(deps_compiled PUBLIC deps::boost Threads::Threads)
add_library(deps::compiled ALIAS deps_compiled)
