#include "io/usage.h"

#include "base/metrics.h"
#include "io/file.h"

#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static Metric cpu = {"process_cpu_seconds_total", "Processor time, without that of child programs.",
                     .type = METRIC_COUNTER};
static Metric memory = {"process_resident_memory_bytes", "Resident memory.", .type = METRIC_GAUGE};
static Metric descriptors = {"process_open_fds", "Open file descriptors.", .type = METRIC_GAUGE};
static Metric build = {"convoy_build_info", "Always 1.", METRIC_GAUGE, .labels = {"version"}};

void usage_allow_descriptors(unsigned count)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, count));
    setrlimit(RLIMIT_NOFILE, &limit);
}

void usage_collect(void *unused)
{
    (void)unused;
    SERIES(build, CONVOY_VERSION)->value = 1;
    SERIES(cpu, NULL)->value = (double)clock() / CLOCKS_PER_SEC;
    Err err;
    AUTO_BUF Buf pages = {0};
    const char *resident =
        file_read("/proc/self/statm", KIB, &pages, &err) ? strchr(buf_text(&pages), ' ') : NULL;
    if (resident)
        SERIES(memory, NULL)->value = strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
    AUTO_STRLIST StrList open = {0};
    if (dir_list("/proc/self/fd", &open, &err))
        SERIES(descriptors, NULL)->value = (double)open.count - 1; /* the listing's own */
}
