/* kubectl's parser takes two things that libyaml refuses: \' inside double quotes, and a word that
 * ends in a colon inside [] or {}. Only the parser knows the context of such a character, so it is
 * hidden behind a private-use one, and put back in each scalar. Private to this folder. */
#pragma once

#include "base/buf.h"

/* Whether hiding might cure libyaml's complaint. */
bool dialect_explains(const char *problem);
/* False if text may hold the stand-ins already. */
bool dialect_hide(const char *text, size_t len, Buf *out);
/* Rewrites a scalar in place and gives its new length. */
size_t dialect_restore(char *text, size_t len, bool double_quoted);
