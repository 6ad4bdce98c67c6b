# What `cmake --install` and `cpack` deliver.
include(GNUInstallDirs)

set(shipped ${PROJECT_BINARY_DIR}/shipped)
file(MAKE_DIRECTORY ${shipped}/modules/crud)

# Libraries from outside the system's directories are still found after installing.
set_target_properties(ttbulk PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
# GCC 16's library is newer than that of many a host, and dpkg-shlibdeps does not notice.
if(NOT TTBULK_SANITIZE)
  target_link_options(ttbulk PRIVATE -static-libstdc++)
endif()
install(TARGETS ttbulk)

add_custom_command(TARGET ttbulk POST_BUILD
  COMMAND ttbulk man > ${shipped}/ttbulk.1
  COMMAND ttbulk completion bash > ${shipped}/ttbulk
  COMMAND ttbulk completion zsh > ${shipped}/_ttbulk)
install(FILES ${shipped}/ttbulk.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${shipped}/ttbulk DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Debian's zsh looks in the first under /usr/local, and in the second under /usr.
foreach(folder site-functions vendor-completions)
  install(FILES ${shipped}/_ttbulk DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
endforeach()

install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS
  PATTERN quickstart.sh EXCLUDE)

# A folder for TT_CLI_MODULES_PATH. From 2.9, tt takes each folder in it for a module; before, each
# executable, by its name up to the first dot. Neither sees the other's kind.
set(modules ${CMAKE_INSTALL_LIBEXECDIR}/ttbulk)
file(RELATIVE_PATH program
  ${CMAKE_INSTALL_FULL_LIBEXECDIR}/ttbulk ${CMAKE_INSTALL_FULL_BINDIR}/ttbulk)
file(CREATE_LINK ../${program} ${shipped}/modules/crud/main SYMBOLIC)
file(CREATE_LINK ${program} ${shipped}/modules/crud.ttbulk SYMBOLIC)
configure_file(cmake/manifest.yaml.in ${shipped}/modules/crud/manifest.yaml)
install(DIRECTORY ${shipped}/modules/ DESTINATION ${modules})

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The ttbulk authors")
set(CPACK_PACKAGE_DESCRIPTION "\
Loads files, URLs and other databases into a Tarantool instance or a vshard
cluster, and exports them again. Every row is stored exactly once and
unchanged, or rejected with its line and reason.")
set(CPACK_PACKAGE_FILE_NAME ttbulk-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The zones that --timezone names, and the authorities that https:// trusts.
set(CPACK_DEBIAN_PACKAGE_DEPENDS tzdata)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
