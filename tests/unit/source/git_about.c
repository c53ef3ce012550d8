#include "unit.h"

#include "source/git/about.h"

typedef struct {
    const char *name, *object, *repository, *want;
} Case;

#define COMMIT(message) "tree 1\nauthor Some One <a@b> 1 +0000\ngpgsig a\n \n b\n\n" message
#define TEN "\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4"

static const Case cases[] = {
    {"https", COMMIT("Fix it\n\nWhy.\n"), "https://h:8443/Team/a.git",
     "Fix it|Some One|https://h:8443/Team/a/commit/1a"},
    {"scp style", COMMIT("Fix\r\n"), "git@h:team/a.git", "Fix|Some One|https://h/team/a/commit/1a"},
    {"ssh with a port", "", "ssh://git@h:2222/team/a/", "||https://h/team/a/commit/1a"},
    {"Bitbucket", "", "git@bitbucket.org:t/a", "||https://bitbucket.org/t/a/commits/1a"},
    {"no web page", COMMIT(""), "git://h/a", "|Some One|"},
    {"a folder", "tree 1\n\nBad \xff\x1b\nauthor Nobody", "/srv/a", "Bad ?\?||"},
    {"a long name is cut between letters", "\nauthor a" TEN TEN TEN TEN " <", "file:///a",
     "|a" TEN TEN TEN "\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4\u00e4...|"},
};

static void check(void **state)
{
    const Case *row = *state;
    AUTO_JSON json_t *about = commit_about("1a", row->object, row->repository);
    AUTO_FREE char *got = xasprintf("%s|%s|%s", json_text(about, "subject"),
                                    json_text(about, "author"), json_text(about, "url"));
    assert_string_equal(got, row->want);
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
