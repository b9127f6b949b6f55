# Builds small, hardened, reproducible static-pie programs against a sysroot that packaging/static/sysroot made.
# Takes LASTCALL_ARCH (x86_64 or aarch64) and LASTCALL_SYSROOT.

list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES LASTCALL_ARCH LASTCALL_SYSROOT)

set(triplet ${LASTCALL_ARCH}-linux-gnu)
set(libdir ${LASTCALL_SYSROOT}/usr/lib/${triplet})

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${LASTCALL_ARCH})
set(CMAKE_C_COMPILER ${triplet}-gcc)
set(CMAKE_CXX_COMPILER ${triplet}-g++)
set(CMAKE_SYSROOT ${LASTCALL_SYSROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

set(ENV{PKG_CONFIG_SYSROOT_DIR} ${LASTCALL_SYSROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${libdir}/pkgconfig:${LASTCALL_SYSROOT}/usr/share/pkgconfig)
set(ENV{PKG_CONFIG_PATH} "")

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/flags flags REGEX "^(all|${LASTCALL_ARCH}) ")
list(TRANSFORM flags REPLACE "^(all|${LASTCALL_ARCH}) +" "")
list(JOIN flags " " flags)
# Paths end up in the binary through __FILE__, and must not depend on where it was built.
string(APPEND flags " -ffile-prefix-map=${CMAKE_SOURCE_DIR}=. -ffile-prefix-map=${LASTCALL_SYSROOT}=")
set(CMAKE_C_FLAGS_INIT "${flags}")
set(CMAKE_CXX_FLAGS_INIT "${flags} -D_GLIBCXX_ASSERTIONS")

# -B and -L: a cross compiler would otherwise prefer its own glibc, which gets no security updates.
set(CMAKE_EXE_LINKER_FLAGS_INIT "-static-pie -B${libdir} -L${libdir} -Wl,-Map=link.map")
string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,--gc-sections,--build-id=sha1,-z,relro,-z,now,-z,noexecstack")
if(LASTCALL_ARCH STREQUAL x86_64)
  string(APPEND CMAKE_EXE_LINKER_FLAGS_INIT " -Wl,-z,pack-relative-relocs")
endif()
