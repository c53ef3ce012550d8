#pragma once

#define UPDATE_COMMANDS(X)
