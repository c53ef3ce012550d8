/* A well-formed line is one of the names of the object that it spells out. */
#include "manifest/check/name_list.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(name_list_free) NameList list = {0};
    name_list_read(&list, (const char *)data, size);
    for (size_t i = 0; i < list.count; i++) {
        if (!list.names[i].well_formed)
            continue;
        AUTO_FREE char *key = name_list_key(list.names[i].text);
        char *rest = list.names[i].text;
        const char *kind = strsep(&rest, "/"), *second = strsep(&rest, "/");
        AUTO_STRLIST StrList keys = {0};
        name_list_keys_of("", kind, rest ? second : "", rest ? rest : second, &keys);
        assert(strlist_has(&keys, key));
    }
    return 0;
}
