/* The disk cache of built programs.
 *
 * A file holds a checksum, the whole key and the program, and is created by a rename. So a damaged file,
 * or one with another key, is only a cache miss. The key's hash picks one of a fixed number of names,
 * which limits the folder's size. Programs are code, so a file is read only if no other user can write it. */
#include <ceria/backend.h>

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES = 2048, MAX_FILE_BYTES = 32 << 20 };

/* FNV-1a. */
static uint64_t hash(const void *bytes, size_t count) {
    uint64_t sum = 0xcbf29ce484222325U;
    for (size_t i = 0; i < count; i++)
        sum = (sum ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return sum;
}

static bool is_private(const struct stat *facts) {
    return facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH));
}

/* The first of these variables that is set decides. One that is not an absolute path turns the cache off. */
static bool name_folder(char path[PATH_MAX]) {
    static const char *const choices[][2] = {
        {"CERIA_CACHE", ""}, {"XDG_CACHE_HOME", "/ceria"}, {"HOME", "/.cache/ceria"}};
    enum { ROOM_FOR_NAMES = 32 };
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++) {
        const char *const root = secure_getenv(choices[i][0]);
        if (root && *root)
            return *root == '/' &&
                   snprintf(path, PATH_MAX, "%s%s", root, choices[i][1]) < PATH_MAX - ROOM_FOR_NAMES;
    }
    return false;
}

static void make_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
}

static bool name_file(const char *key, bool makes_folder, char path[PATH_MAX]) {
    if (!name_folder(path))
        return false;
    if (makes_folder)
        make_folders(path);
    struct stat facts;
    if (stat(path, &facts) != 0 || !is_private(&facts))
        return false;
    const size_t length = strlen(path);
    snprintf(path + length, PATH_MAX - length, "/program-%04u", (unsigned)(hash(key, strlen(key)) % FILES));
    return true;
}

static char *read_file(const char *path, size_t *bytes) {
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat facts;
    char *contents = NULL;
    if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && is_private(&facts) && facts.st_size > 0 &&
        facts.st_size <= MAX_FILE_BYTES)
        contents = malloc(*bytes = (size_t)facts.st_size);
    if (contents && read(file, contents, *bytes) != facts.st_size) {
        free(contents);
        contents = NULL;
    }
    close(file);
    return contents;
}

static void *load_program(const char *key, size_t *bytes) {
    char path[PATH_MAX];
    size_t total = 0;
    char *const contents = name_file(key, false, path) ? read_file(path, &total) : NULL;
    const size_t front = sizeof(uint64_t) + strlen(key) + 1;
    if (contents && total > front &&
        strcmp(key, (contents[front - 1] ? "" : contents + sizeof(uint64_t))) == 0) {
        const uint64_t checksum = hash(contents + front, *bytes = total - front);
        if (memcmp(contents, &checksum, sizeof checksum) == 0)
            return memmove(contents, contents + front, *bytes);
    }
    free(contents);
    return NULL;
}

static bool write_all(int file, const void *bytes, size_t count) {
    return write(file, bytes, count) == (ssize_t)count;
}

static void store_program(const char *key, const void *program, size_t bytes) {
    char path[PATH_MAX], temporary[PATH_MAX + 8];
    const uint64_t checksum = hash(program, bytes);
    if (sizeof checksum + strlen(key) + 1 + bytes > MAX_FILE_BYTES || !name_file(key, true, path))
        return;
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    const int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    const bool is_whole = write_all(file, &checksum, sizeof checksum) &&
                          write_all(file, key, strlen(key) + 1) && write_all(file, program, bytes);
    if (close(file) != 0 || !is_whole || rename(temporary, path) != 0)
        unlink(temporary);
}

const ceria_services ceria_backend_services = {load_program, store_program};
