#include "unit.h"

#include "base/buf.h"
#include "base/complaint.h"

/* The text is before, then filler 500 times, then after. */
typedef struct {
    const char *name, *before, *filler, *after;
    const char *starts, *ends;
} Case;

static const Case cases[] = {
    {"a short text stays whole", "warning: old\n", "", "Error: no\n", "warning: old", "Error: no"},
    {"a list keeps its heading", "Error: values are wrong:\n", "- a fault\n", "- the last",
     "Error: values are wrong:\n- a fault", "\n- the last"},
    {"a chain keeps its end", "Error: template: ", "error calling include: ", "nil pointer",
     "Error: template: ", "include: nil pointer"},
    {"warnings make way for the error", "", "warning: old\n", "Error: no", "Error: no", "no"},
    {"git's cause follows the server's words and ssh's", "", "remote: hello\n",
     "bad key\nfatal: no", "bad key", "no"},
    {"helm's advice goes", "Error: ", "x ", "cause\n\nUse --debug flag to render", "Error: x",
     "x cause"},
    {"a word is not cut at its start", "", "secret", " cause", "secret", "[cut]  cause"},
    {"no character is cut in two", "x", "\u00e4", "", "x\u00e4", "\u00e4... [cut] "},
};

static void check(void **state)
{
    const Case *c = *state;
    AUTO_BUF Buf said = {0};
    buf_adds(&said, c->before);
    for (int i = 0; i < 500; i++)
        buf_adds(&said, c->filler);
    buf_adds(&said, c->after);
    AUTO_FREE char *text = complaint_shorten(buf_text(&said));
    if (strlen(text) > COMPLAINT_MAX || !str_starts(text, c->starts) || !str_ends(text, c->ends))
        fail_msg("it gave: %s", text);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
