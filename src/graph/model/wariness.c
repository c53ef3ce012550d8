#include "graph/model/wariness.h"

#include "base/log.h"

#include <endian.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <string.h>
#include <strings.h>

#define LEAST_HASHED_WARINESS 0.000001

bool wariness_parse(const char *text, double *out)
{
    if (!text)
        return false;
    /* strtod also takes spaces, hex and NaN. */
    const char *body = text + (*text == '+' || *text == '-');
    bool infinite = strcasecmp(body, "inf") == 0 || strcasecmp(body, "infinity") == 0;
    if (!infinite && body[strspn(body, "0123456789.eE+-")])
        return false;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end)
        return false;
    *out = value > 0 ? MIN(value, 1) : 0;
    return true;
}

static EVP_MAC_CTX *new_siphash_1_3(void)
{
    size_t size = sizeof(uint64_t);
    unsigned compression_rounds = 1, final_rounds = 3;
    const OSSL_PARAM params[] = {
        OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &size),
        OSSL_PARAM_uint(OSSL_MAC_PARAM_C_ROUNDS, &compression_rounds),
        OSSL_PARAM_uint(OSSL_MAC_PARAM_D_ROUNDS, &final_rounds),
        OSSL_PARAM_END,
    };
    static const unsigned char key[16];
    EVP_MAC *mac = EVP_MAC_fetch(NULL, "SIPHASH", "-fips");
    EVP_MAC_CTX *context = mac ? EVP_MAC_CTX_new(mac) : NULL;
    EVP_MAC_free(mac);
    return context && EVP_MAC_init(context, key, sizeof key, params) ? context : NULL;
}

uint64_t wariness_hash(const char *id, size_t len)
{
    static EVP_MAC_CTX *context;
    context = context ? context : new_siphash_1_3();
    const unsigned char end_of_string = 0xff;
    uint64_t hash;
    size_t written;
    if (!context || !EVP_MAC_init(context, NULL, 0, NULL) ||
        !EVP_MAC_update(context, (const unsigned char *)id, len) ||
        !EVP_MAC_update(context, &end_of_string, 1) ||
        !EVP_MAC_final(context, (unsigned char *)&hash, &written, sizeof hash)) {
        log_error("OpenSSL offers no SipHash, without which no client has a position in a rollout");
        abort();
    }
    return le64toh(hash);
}

double wariness_of_id(const char *id, size_t len)
{
    double wariness = (double)wariness_hash(id, len) / 0x1p64;
    return MAX(wariness, LEAST_HASHED_WARINESS);
}
