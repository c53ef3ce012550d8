#include "cli/flags/window.h"

#include "base/json.h"

enum { LONGEST_REASON = 256 };

const Flag window_flags[] = {
    {"wait-for-window", 0, FLAG_BOOL, offsetof(RunOptions, wait_for_window),
     .help = "Wait while the window is closed; --timeout then runs from its opening"},
    {"ignore-window", 0, FLAG_BOOL, offsetof(RunOptions, ignore_window),
     .help = "Start outside the window, though not in a freeze; needs --reason"},
    {"reason", 0, FLAG_TEXT, offsetof(RunOptions, reason), "TEXT",
     .help = "Why the window is ignored, for the history"},
    {0},
};

bool window_flags_check(const RunOptions *options, Err *err)
{
    const char *reason = options->reason;
    if (!options->ignore_window)
        return !reason || err_input(err, "--reason needs --ignore-window");
    if (!reason || !reason[strspn(reason, " \t\r\n")])
        return err_input(err, "--ignore-window needs --reason TEXT, which goes into the history");
    AUTO_JSON json_t *text = json_string(reason);
    if (!text || strlen(reason) > LONGEST_REASON)
        return err_input(err, "--reason: give up to %d bytes of UTF-8", LONGEST_REASON);
    return true;
}
