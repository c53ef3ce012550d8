# What `make install` puts in place; the packages are all made from that.
include(GNUInstallDirs)

install(TARGETS convoy)
foreach(name kubectl-convoy kubectl-cycle cyclops cyclops-observer)
    install(FILES ${CMAKE_BINARY_DIR}/${name} TYPE BIN)
endforeach()
install(DIRECTORY deploy/schemas deploy/monitoring DESTINATION ${CMAKE_INSTALL_DATADIR}/convoy)
install(DIRECTORY docs/ TYPE DOC)

# Installs what convoy prints for those arguments.
function(install_output path arguments)
    install(CODE "
        set(path \"${path}\")
        cmake_path(ABSOLUTE_PATH path BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
        cmake_path(GET path PARENT_PATH folder)
        # Unlike MAKE_DIRECTORY, this heeds DESTDIR.
        file(INSTALL DESTINATION \"\${folder}\" TYPE DIRECTORY FILES \"\")
        execute_process(COMMAND \"$<TARGET_FILE:convoy>\" ${arguments}
                        OUTPUT_FILE \"\$ENV{DESTDIR}\${path}\" COMMAND_ERROR_IS_FATAL ANY)
        file(CHMOD \"\$ENV{DESTDIR}\${path}\" PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
        list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${path}\")")
endfunction()

install_output(${CMAKE_INSTALL_MANDIR}/man1/convoy.1 "manual")
install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions/convoy "completion bash")
install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_convoy "completion zsh")
install_output(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d/convoy.fish "completion fish")
