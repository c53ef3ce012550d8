# Compiles the files of dashboard/ into the web module; src/web/dashboard/files.h declares the table.
function(embed_dashboard)
    file(GLOB files CONFIGURE_DEPENDS dashboard/*.html dashboard/*.css dashboard/*.js
         dashboard/*.svg)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
    foreach(file ${files})
        get_filename_component(name ${file} NAME)
        file(READ ${file} bytes HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
        string(APPEND rows "    {\"/${name}\", \"${bytes}\"},\n")
    endforeach()
    file(CONFIGURE OUTPUT dashboard_files.c CONTENT [[
#include "web/dashboard/files.h"

const DashboardFile dashboard_files[] = {
@rows@    {0},
};
]] @ONLY)
    target_sources(web PRIVATE ${CMAKE_BINARY_DIR}/dashboard_files.c)
endfunction()

embed_dashboard()
