# What is installed beside the binary and the units.
include(GNUInstallDirs)

set(share ${CMAKE_CURRENT_LIST_DIR}/share)
install(FILES ${share}/lastcall.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${share}/lastcall.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME lastcall)
install(FILES ${share}/lastcall.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _lastcall)
install(FILES ${share}/lastcall.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

# The manual keeps the repository's layout, so that its links work.
set(repository ${CMAKE_CURRENT_LIST_DIR}/..)
set(manual ${CMAKE_INSTALL_DATADIR}/doc/lastcall)
install(FILES ${repository}/LICENSE ${repository}/README.md DESTINATION ${manual})
install(DIRECTORY ${repository}/docs DESTINATION ${manual} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/helm/lastcall/files/alerts.yml DESTINATION ${manual}/packaging/prometheus)

# The agent reads /etc/lastcall whatever the prefix.
install(DIRECTORY DESTINATION /etc/lastcall/config.d)
foreach(stage launch notice pre-drain drain post-drain resume)
  install(DIRECTORY DESTINATION /etc/lastcall/hooks/${stage}.d)
endforeach()
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}/etc/lastcall/config.toml\")
    file(INSTALL \"${share}/config.toml\" DESTINATION /etc/lastcall PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  endif()")
