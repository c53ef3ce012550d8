#include "unit.h"

#include "base/str.h"
#include "base/unicode.h"

#define BYTES(text) text, sizeof(text) - 1
#define BAD REPLACEMENT_CHARACTER

static const struct Case {
    const char *name, *bytes;
    size_t len;
    const char *want;
} cases[] = {
    {"empty", BYTES(""), ""},
    {"a mark is dropped", BYTES("\xef\xbb\xbfx"), "x"},
    {"the highest character", BYTES("\xf4\x8f\xbf\xbf"), "\xf4\x8f\xbf\xbf"},
    {"beyond it", BYTES("\xf4\x90\x80\x80"), BAD BAD BAD BAD},
    {"five bytes", BYTES("\xf8\x88\x80\x80\x80"), BAD BAD BAD BAD BAD},
    {"overlong", BYTES("\xc0\xae\xe0\x80\xae"), BAD BAD BAD BAD BAD},
    {"a surrogate", BYTES("\xed\xa0\x80"), BAD BAD BAD},
    {"cut short", BYTES("x\xe2\x82"), "x" BAD BAD},
    {"UTF-16 with only a mark", BYTES("\xff\xfe"), ""},
    {"UTF-16 that grows", BYTES("\xfe\xff\x20\xac\x20\xac"), "\u20ac\u20ac"},
    {"UTF-16 with half a pair", BYTES("\xff\xfe\x3d\xd8x\0\0\xde"), BAD "x" BAD},
    {"UTF-16 with an odd byte", BYTES("\xff\xfe\xac\x20\x3d\xd8y"), "\u20ac" BAD BAD},
};

static void check(void **state)
{
    const struct Case *row = *state;
    AUTO_BUF Buf storage = {0};
    Utf8Text got = utf8_from_file(row->bytes, row->len, &storage);
    assert_int_equal(got.len, strlen(row->want));
    assert_memory_equal(got.text, row->want, got.len);
    assert_int_equal(got.repaired, str_contains(row->want, BAD));
}

int main(void)
{
    return RUN_TABLE(cases, check);
}
