#include "cpu_count.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum { MAX_PATH_BYTES = 4096 };

static FILE *open_file(const char *root, const char *mount, const char *group, const char *name) {
    char path[MAX_PATH_BYTES];
    const int length = snprintf(path, sizeof path, "%s%s%s/%s", root, mount, group, name);
    return length > 0 && length < MAX_PATH_BYTES ? fopen(path, "re") : NULL;
}

/* Reads up to two numbers and closes the file. A word such as "max" ends them. */
static void read_numbers(FILE *file, long long *first, long long *second) {
    char line[64], *rest = NULL;
    if (file && fgets(line, sizeof line, file)) {
        *first = strtoll(line, &rest, 10);
        if (second)
            *second = strtoll(rest, NULL, 10);
    }
    if (file)
        fclose(file);
}

static unsigned lower_by_group(unsigned count, const char *root, const char *group, bool is_version_2) {
    long long quota = 0, period = 0;
    if (is_version_2) {
        read_numbers(open_file(root, "/sys/fs/cgroup", group, "cpu.max"), &quota, &period);
    } else {
        read_numbers(open_file(root, "/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us"), &quota, NULL);
        read_numbers(open_file(root, "/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us"), &period, NULL);
    }
    if (quota <= 0 || period <= 0)
        return count;
    const long long cores = (quota - 1) / period + 1;
    return cores < count ? (unsigned)cores : count;
}

static bool lists_cpu(char *controllers) {
    char *rest = NULL;
    for (const char *name = strtok_r(controllers, ",", &rest); name; name = strtok_r(NULL, ",", &rest))
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* A line is "id:controllers:/path". The quota of every group on the path applies. */
static unsigned lower_by_line(unsigned count, const char *root, char *line) {
    char *const controllers = strchr(line, ':');
    char *const colon = controllers ? strchr(controllers + 1, ':') : NULL;
    if (!colon)
        return count;
    *colon = '\0';
    const bool is_version_2 = colon == controllers + 1;
    if (!is_version_2 && !lists_cpu(controllers + 1))
        return count;
    char *const group = colon + 1;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        count = lower_by_group(count, root, group, is_version_2);
    }
    return count;
}

unsigned ceria__lower_to_quota(unsigned count, const char *root) {
    FILE *const groups = open_file(root, "/proc/self", "", "cgroup");
    if (!groups)
        return count;
    for (char line[MAX_PATH_BYTES]; fgets(line, sizeof line, groups);)
        count = lower_by_line(count, root, line);
    fclose(groups);
    return count;
}

unsigned ceria__cpu_count(void) {
    return ceria__lower_to_quota(uv_available_parallelism(), "");
}
