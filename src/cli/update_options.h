/* The commands for Releases that walk an update graph. They have no flags of their own to store. */
#pragma once

#define UPDATE_COMMANDS(X) X(release_update_command)
