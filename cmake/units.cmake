# Installs the systemd units, naming the binary where this installation puts it.
# That is only known then, as `cmake --install --prefix` can move it.
install(CODE "
  set(bindir \"${CMAKE_INSTALL_BINDIR}\")
  cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
  foreach(unit lastcall.service lastcall-shutdown.service lastcall-restart.service)
    file(READ \"${PROJECT_SOURCE_DIR}/systemd/\${unit}\" text)
    string(REPLACE /usr/bin/lastcall \"\${bindir}/lastcall\" text \"\${text}\")
    file(WRITE \"${PROJECT_BINARY_DIR}/units/\${unit}\" \"\${text}\")
    file(INSTALL \"${PROJECT_BINARY_DIR}/units/\${unit}\" DESTINATION \"\${CMAKE_INSTALL_PREFIX}/lib/systemd/system\"
         FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  endforeach()
")
install(FILES systemd/mount.d/lastcall.conf DESTINATION lib/systemd/system/mount.d)
