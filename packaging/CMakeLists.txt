# The component "program": all that a user of the command line needs.
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS crdsmith)
file(CREATE_LINK crdsmith ${CMAKE_CURRENT_BINARY_DIR}/kubectl-crdsmith SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kubectl-crdsmith TYPE BIN)

# The program runs as controller-gen under this name. The link is outside bin/, where it would hide
# the original. `crdsmith controller-gen --print-path` depends on both locations.
set(link_directory libexec/crdsmith)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${link_directory})
file(CREATE_LINK ../../crdsmith ${PROJECT_BINARY_DIR}/${link_directory}/controller-gen SYMBOLIC)
file(CREATE_LINK ../../bin/crdsmith ${CMAKE_CURRENT_BINARY_DIR}/controller-gen SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/controller-gen DESTINATION ${link_directory})

install(FILES completions/crdsmith.bash DESTINATION ${data}/bash-completion/completions RENAME crdsmith)
install(FILES completions/crdsmith.zsh DESTINATION ${data}/zsh/site-functions RENAME _crdsmith)
install(FILES completions/crdsmith.fish DESTINATION ${data}/fish/vendor_completions.d)

set(man_page ${CMAKE_CURRENT_BINARY_DIR}/crdsmith.1)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:crdsmith>\" __man-page
                OUTPUT_FILE \"${man_page}\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

# These are compiled into the program, however it is linked.
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${data}/licenses/crdsmith)
