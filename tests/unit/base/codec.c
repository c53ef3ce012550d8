#include "base/codec.h"
#include "unit.h"

typedef struct {
    const char *name, *text;
    const char *want; /* NULL if refused */
} Case;

static const Case encodings[] = {
    {"empty", "", ""},
    {"two padding characters", "YQ==", "a"},
    {"one padding character", "YWI=", "ab"},
    {"line breaks", "YW\r\nJj\n", "abc"},
    {"no padding", "YQ", NULL},
    {"too much padding", "Y===", NULL},
    {"padding in the middle", "YQ==YQ==", NULL},
    {"a space", "YW Jj", NULL},
    {"the URL alphabet", "-_-_", NULL},
};

static void check_decode(void **state)
{
    const Case *row = *state;
    AUTO_BUF Buf out = {0};
    assert_int_equal(base64_decode(row->text, &out), row->want != NULL);
    assert_string_equal(buf_text(&out), str_or(row->want, ""));
    assert_int_equal(out.len, strlen(buf_text(&out)));
}

static Buf random_bytes(uint64_t *seed, size_t len)
{
    Buf bytes = {0};
    uint64_t alphabet = 1 + random_below(seed, 256);
    while (bytes.len < len)
        buf_add(&bytes, &(char){(char)random_below(seed, alphabet)}, 1);
    return bytes;
}

static void base64_reads_back_and_appends(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t len = 0; len < 300; len++) {
        AUTO_BUF Buf bytes = random_bytes(&seed, len);
        AUTO_BUF Buf text = {0};
        AUTO_BUF Buf back = {0};
        base64_encode(buf_text(&bytes), len, &text);
        buf_adds(&back, "x");
        assert_true(base64_decode(buf_text(&text), &back));
        assert_int_equal(back.len, len + 1);
        assert_memory_equal(back.data + 1, buf_text(&bytes), len);
    }
}

static void gzip_reads_back_within_its_limit(void **state)
{
    (void)state;
    static const size_t sizes[] = {0, 1, 100, 16 * KIB - 1, 16 * KIB, 16 * KIB + 1, 200 * KIB};
    uint64_t seed = 2;
    for (size_t i = 0; i < COUNT(sizes); i++) {
        AUTO_BUF Buf bytes = random_bytes(&seed, sizes[i]);
        AUTO_BUF Buf packed = {0};
        AUTO_BUF Buf back = {0};
        Err err;
        gzip_compress(buf_text(&bytes), bytes.len, &packed);
        assert_true(gzip_expand(packed.data, packed.len, bytes.len, &back, &err));
        assert_int_equal(back.len, bytes.len);
        assert_memory_equal(buf_text(&back), buf_text(&bytes), bytes.len);
        if (bytes.len > 0) {
            assert_false(gzip_expand(packed.data, packed.len, bytes.len - 1, &back, &err));
            assert_contains(err.text, "expands to more than");
        }
    }
}

static void damaged_gzip_is_refused(void **state)
{
    (void)state;
    uint64_t seed = 3;
    AUTO_BUF Buf bytes = random_bytes(&seed, 200);
    AUTO_BUF Buf packed = {0};
    AUTO_BUF Buf back = {0};
    Err err;
    gzip_compress(bytes.data, bytes.len, &packed);
    for (size_t len = 0; len < packed.len; len++)
        assert_false(gzip_expand(packed.data, len, MIB, &back, &err));
    packed.data[packed.len / 2] ^= 1;
    assert_false(gzip_expand(packed.data, packed.len, MIB, &back, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(base64_reads_back_and_appends),
                                       cmocka_unit_test(gzip_reads_back_within_its_limit),
                                       cmocka_unit_test(damaged_gzip_is_refused)};
    return RUN_TABLE(encodings, check_decode) + cmocka_run_group_tests(tests, NULL, NULL);
}
