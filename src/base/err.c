#include "base/err.h"

#include "base/str.h"

#include <stdio.h>

void message_vformat(char out[MESSAGE_SIZE], const char *format, va_list args)
{
    char text[MESSAGE_SIZE];
    if (vsnprintf(text, sizeof text, format, args) >= MESSAGE_SIZE)
        memcpy(text + MESSAGE_SIZE - 4, "...", 4);
    str_make_printable(text);
    memcpy(out, text, strlen(text) + 1);
}

void message_format(char out[MESSAGE_SIZE], const char *format, ...)
{
    va_list args;
    va_start(args, format);
    message_vformat(out, format, args);
    va_end(args);
}

bool err_set(Err *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    message_vformat(err->text, format, args);
    va_end(args);
    err->kind = ERR_FAILED;
    err->status = 0;
    err->absent = false;
    return false;
}

bool err_input(Err *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    message_vformat(err->text, format, args);
    va_end(args);
    err->kind = ERR_INPUT;
    err->status = 0;
    err->absent = false;
    return false;
}

bool err_cancelled(Err *err)
{
    *err = (Err){.kind = ERR_CANCELLED, .text = "cancelled"};
    return false;
}

bool err_wrap(Err *err, const char *format, ...)
{
    char context[MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    message_vformat(context, format, args);
    va_end(args);
    message_format(err->text, "%s: %s", context, err->text);
    return false;
}
