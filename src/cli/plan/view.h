/* The parts of a plan (ops/plan/report.h) as text, for the terminal and for Markdown. */
#pragma once

#include "base/json.h"
#include "base/text.h"
#include "base/time.h"

/* Releases that would change in the same way. */
typedef struct {
    char *app;
    json_t *releases;
    Text steps;
    bool is_odd; /* others of its app differ, and are more */
} Group;

typedef struct {
    Group *items;
    size_t count;
} Groups;

/* groups.c. By app, and the largest first. */
Groups groups_of(const json_t *report, bool colour);
void groups_free(Groups *groups);
/* "web on berlin", "stores/web, the same on 37 clusters: a, b, c and 34 more" */
char *group_title(const Group *group) NEVER_NULL;
/* The name of a Release, or of its Fleet and template. The caller frees these two. */
char *app_of(const json_t *release) NEVER_NULL;
/* "berlin, oslo and 3 more", of an array of Releases. */
char *clusters_of(const json_t *releases) NEVER_NULL;
/* The text with <cluster> for that name, so that it may equal that of others. */
char *without_name(const char *text, const char *cluster) NEVER_NULL;

/* summary.c. Each adds nothing if it has nothing to say. */
char *plan_headline(const json_t *report) NEVER_NULL;
/* What would be stopped, and what is not checked. */
void plan_add_verdicts(const json_t *report, Text *out);
/* Deletions, replacements, changed Secrets, restarts and hooks. */
void plan_add_warnings(const json_t *report, Text *out);
/* what is "approval" or "query". */
bool plan_assumes(const json_t *report, const char *what);
void plan_add_assumptions(const json_t *report, Text *out);

/* timeline.c. Times are in the local zone. */
void plan_add_timeline(const json_t *report, Text *out);
/* "pilot now; berlin Tue 22:00; all done by Thu 03:10", or NULL. The caller frees it. */
char *plan_times_sentence(const json_t *report);

/* markdown.c */
char *plan_markdown(const json_t *report) NEVER_NULL;
