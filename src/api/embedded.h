/* The files of deploy/ as YAML text, which the build compiles in. */
#pragma once

extern const char embedded_crds[], embedded_defaults[], embedded_controller[];
