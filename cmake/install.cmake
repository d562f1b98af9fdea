include(GNUInstallDirs)

add_custom_command(OUTPUT graft.1 DEPENDS graft packaging/make-manual-page
    COMMAND "${PROJECT_SOURCE_DIR}/packaging/make-manual-page" $<TARGET_FILE:graft> graft.1)
add_custom_target(graft-manual-page ALL DEPENDS graft.1)

# graft carries the smoke program and the recipes itself. These copies are for people.
set(data "${CMAKE_INSTALL_DATADIR}")
install(TARGETS graft RUNTIME_DEPENDENCY_SET libraries)
install(TARGETS graft-smoke)
install(DIRECTORY recipes DESTINATION "${data}/graft" PATTERN __pycache__ EXCLUDE)
install(FILES packaging/apparmor-profile DESTINATION "${data}/graft")
install(FILES packaging/completion.bash DESTINATION "${data}/bash-completion/completions" RENAME graft)
install(FILES packaging/completion.zsh DESTINATION "${data}/zsh/site-functions" RENAME _graft)
install(FILES "${PROJECT_BINARY_DIR}/graft.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES README.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN submit PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

if(GRAFT_PORTABLE)
    # Unlike a RUNPATH, an RPATH also serves the libraries' own dependencies.
    set_target_properties(graft PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/graft")
    target_link_options(graft PRIVATE LINKER:--disable-new-dtags)
    # Every system has these, and OpenSSL should get that system's security updates.
    install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/graft
        PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|resolv|gcc_s|stdc..|ssl|crypto)\\.so)")
endif()
