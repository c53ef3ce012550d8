/* The parts of an attempt that make a Release's mutations and hooks stand by themselves. */
#pragma once

#include "control/release/attempt.h"

/* Sets attempt->mutations and attempt->lifecycle, which hold all that they depend on. */
Gate attempt_read_mutations(Attempt *attempt);
/* Puts them in the attempt's bundle, filled in for its objects. */
Gate attempt_expand_mutations(Attempt *attempt);
