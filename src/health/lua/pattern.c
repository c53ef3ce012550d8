#include "health/lua/pattern.h"

#include <ctype.h>
#include <string.h>

enum { MAX_CHOICES = 200, BYTES_PER_STEP = 16 };

/* A repeated item that could also match another length. */
typedef struct {
    const char *item, *item_end; /* the quantifier is at item_end */
    const char *shortest, *at;
    uint32_t open;
    int capture_count;
} Choice;

typedef struct {
    Search *search;
    const char *at, *next; /* in the text, and in the pattern */
    uint32_t open;         /* a bit for each capture that has not been closed */
    Choice *choices;
    int choice_count;
} Attempt;

static void fail(const Attempt *attempt, const char *why)
{
    luaL_error(attempt->search->lua, "malformed pattern: %s", why);
}

static void charge_bytes(const Attempt *attempt, ptrdiff_t bytes)
{
    sandbox_charge(attempt->search->lua, (size_t)bytes / BYTES_PER_STEP);
}

static int is_nul(int c)
{
    return c == 0;
}

static bool escape_accepts(unsigned char letter, unsigned char c)
{
    static int (*const classes[])(int) = {
        ['a'] = isalpha, ['c'] = iscntrl,  ['d'] = isdigit, ['g'] = isgraph,
        ['l'] = islower, ['p'] = ispunct,  ['s'] = isspace, ['u'] = isupper,
        ['w'] = isalnum, ['x'] = isxdigit, ['z'] = is_nul,
    };
    size_t name = (size_t)tolower(letter);
    if (name >= COUNT(classes) || !classes[name])
        return letter == c;
    return !classes[name](c) == (name != letter);
}

/* first and last enclose what is between the brackets. */
static bool set_accepts(const char *first, const char *last, unsigned char c)
{
    bool negated = *first == '^', found = false;
    const unsigned char *at = (const unsigned char *)first + negated;
    const unsigned char *end = (const unsigned char *)last;
    while (at < end && !found) {
        if (at[0] == '%') {
            found = escape_accepts(at[1], c);
            at += 2;
        } else if (end - at > 2 && at[1] == '-') {
            found = c >= at[0] && c <= at[2];
            at += 3;
        } else {
            found = *at++ == c;
        }
    }
    return found != negated;
}

/* An item stands for one character. */
static const char *end_of_item(const Attempt *attempt, const char *item)
{
    const char *end = attempt->search->pattern_end, *at = item + 1;
    if (*item == '%' && at++ == end)
        fail(attempt, "it ends with %");
    if (*item != '[')
        return at;
    at += at < end && *at == '^';
    for (const char *first = at; at < end; at += *at == '%' && at + 1 < end ? 2 : 1) {
        if (*at == ']' && at > first) {
            charge_bytes(attempt, at - item);
            return at + 1;
        }
    }
    fail(attempt, "] is missing");
    return end;
}

static bool item_accepts(const Attempt *attempt, const char *item, const char *item_end,
                         const char *at)
{
    if (at == attempt->search->text_end)
        return false;
    unsigned char c = (unsigned char)*at;
    if (*item == '[') {
        charge_bytes(attempt, item_end - item);
        return set_accepts(item + 1, item_end - 1, c);
    }
    return *item == '%' ? escape_accepts((unsigned char)item[1], c) : *item == '.' || *item == *at;
}

static bool step_item(Attempt *attempt)
{
    const char *item = attempt->next, *item_end = end_of_item(attempt, item);
    int quantifier = item_end < attempt->search->pattern_end ? *item_end : '\0';
    bool repeats = quantifier && strchr("*+-?", quantifier);
    attempt->next = item_end + repeats;
    if (!repeats || quantifier == '+') {
        if (!item_accepts(attempt, item, item_end, attempt->at))
            return false;
        attempt->at++;
    }
    if (!repeats || !item_accepts(attempt, item, item_end, attempt->at))
        return true;
    const char *shortest = attempt->at;
    attempt->at += quantifier != '-';
    if (quantifier == '*' || quantifier == '+')
        while (item_accepts(attempt, item, item_end, attempt->at))
            attempt->at++;
    charge_bytes(attempt, attempt->at - shortest);
    if (attempt->choice_count == MAX_CHOICES)
        fail(attempt, "it is too complex");
    attempt->choices[attempt->choice_count++] = (Choice){
        item, item_end, shortest, attempt->at, attempt->open, attempt->search->capture_count};
    return true;
}

static bool backtrack(Attempt *attempt)
{
    for (; attempt->choice_count > 0; attempt->choice_count--) {
        Choice *choice = &attempt->choices[attempt->choice_count - 1];
        bool lazy = *choice->item_end == '-';
        if (lazy ? !item_accepts(attempt, choice->item, choice->item_end, choice->at)
                 : choice->at == choice->shortest)
            continue;
        choice->at += lazy ? 1 : -1;
        attempt->at = choice->at;
        attempt->next = choice->item_end + 1;
        attempt->open = choice->open;
        attempt->search->capture_count = choice->capture_count;
        return true;
    }
    return false;
}

static bool step_open(Attempt *attempt)
{
    Search *search = attempt->search;
    if (search->capture_count == PATTERN_MAX_CAPTURES) {
        fail(attempt, "too many captures");
        return false;
    }
    bool is_position = ++attempt->next < search->pattern_end && *attempt->next == ')';
    attempt->next += is_position;
    attempt->open |= (uint32_t)!is_position << search->capture_count;
    search->captures[search->capture_count++] = (Capture){attempt->at, attempt->at, is_position};
    return true;
}

static bool step_close(Attempt *attempt)
{
    if (!attempt->open) {
        fail(attempt, "( is missing");
        return false;
    }
    int innermost = 31 - __builtin_clz(attempt->open);
    attempt->open &= ~(1U << innermost);
    attempt->search->captures[innermost].end = attempt->at;
    attempt->next++;
    return true;
}

/* %bxy */
static bool step_balanced(Attempt *attempt)
{
    const char *start = attempt->at, *end = attempt->search->text_end;
    if (attempt->search->pattern_end - attempt->next < 4)
        fail(attempt, "%b needs two characters");
    char opener = attempt->next[2], closer = attempt->next[3];
    attempt->next += 4;
    if (start == end || *attempt->at++ != opener)
        return false;
    size_t depth = 1;
    for (; depth > 0 && attempt->at < end; attempt->at++) {
        if (*attempt->at == closer)
            depth--;
        else if (*attempt->at == opener)
            depth++;
    }
    charge_bytes(attempt, attempt->at - start);
    return depth == 0;
}

/* %f[set] */
static bool step_frontier(Attempt *attempt)
{
    const Search *search = attempt->search;
    const char *set = attempt->next + 2;
    if (set == search->pattern_end || *set != '[')
        fail(attempt, "%f needs a set");
    attempt->next = end_of_item(attempt, set);
    unsigned char before = attempt->at > search->text ? (unsigned char)attempt->at[-1] : 0;
    unsigned char after = attempt->at < search->text_end ? (unsigned char)*attempt->at : 0;
    return !set_accepts(set + 1, attempt->next - 1, before) &&
           set_accepts(set + 1, attempt->next - 1, after);
}

/* %1 to %9 */
static bool step_repeat_capture(Attempt *attempt)
{
    const Search *search = attempt->search;
    int index = attempt->next[1] - '1';
    if (index < 0 || index >= search->capture_count || attempt->open >> index & 1) {
        fail(attempt, "no such capture");
        return false;
    }
    const Capture *capture = &search->captures[index];
    ptrdiff_t len = capture->end - capture->start;
    charge_bytes(attempt, len);
    if (capture->is_position || search->text_end - attempt->at < len ||
        memcmp(attempt->at, capture->start, (size_t)len) != 0)
        return false;
    attempt->at += len;
    attempt->next += 2;
    return true;
}

static bool step(Attempt *attempt)
{
    const char *next = attempt->next;
    bool is_last = next + 1 == attempt->search->pattern_end;
    if (*next == '(')
        return step_open(attempt);
    if (*next == ')')
        return step_close(attempt);
    if (*next == '$' && is_last) {
        attempt->next++;
        return attempt->at == attempt->search->text_end;
    }
    int escaped = *next == '%' && !is_last ? (unsigned char)next[1] : '\0';
    if (escaped == 'b')
        return step_balanced(attempt);
    if (escaped == 'f')
        return step_frontier(attempt);
    return isdigit(escaped) ? step_repeat_capture(attempt) : step_item(attempt);
}

bool pattern_matches_at(Search *search, const char *start)
{
    Choice choices[MAX_CHOICES];
    Attempt attempt = {.search = search, .at = start, .next = search->pattern, .choices = choices};
    search->capture_count = 0;
    while (attempt.next < search->pattern_end) {
        sandbox_charge(search->lua, 1);
        if (!step(&attempt) && !backtrack(&attempt))
            return false;
    }
    if (attempt.open)
        fail(&attempt, ") is missing");
    search->whole = (Capture){start, attempt.at, false};
    return true;
}
