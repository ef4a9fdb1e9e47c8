#include "guarded.h"

#include "../base/fp_mode.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_GUARD_BYTES = 16 << 20 };

bool ceria__make_guarded(ceria__guarded *block, size_t bytes) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    bytes = (bytes + page - 1) / page * page;
    const size_t guard_bytes = LEAST_GUARD_BYTES + bytes;
    char *const mapping =
        mmap(NULL, bytes + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    *block = (ceria__guarded){mapping + guard_bytes, mapping + guard_bytes + bytes, guard_bytes};
    return mprotect(block->begin, bytes, PROT_READ | PROT_WRITE) == 0;
}

static size_t mapped_bytes(const ceria__guarded *block) {
    return (size_t)(block->end - block->begin) + 2 * block->guard_bytes;
}

void ceria__free_guarded(const ceria__guarded *block) {
    if (block->begin)
        munmap(block->begin - block->guard_bytes, mapped_bytes(block));
}

bool ceria__is_near_guarded(const ceria__guarded *block, const void *address) {
    return block->begin &&
           (uintptr_t)address - (uintptr_t)(block->begin - block->guard_bytes) < mapped_bytes(block);
}

typedef struct catcher {
    sigjmp_buf escape;
    const void **address;
} catcher;

static _Thread_local catcher *volatile active __attribute__((tls_model("initial-exec")));

/* Our handler is installed only while some thread needs it. */
static pthread_mutex_t handler_mutex = PTHREAD_MUTEX_INITIALIZER;
static size_t handler_users;
static struct sigaction previous;

static void on_fault(int number, siginfo_t *info, void *context) {
    if (active) {
        *active->address = info->si_addr;
        siglongjmp(active->escape, 1);
    }
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN)
        sigaction(number, &previous, NULL); /* the instruction faults again, and ends the process */
    else if (previous.sa_flags & SA_SIGINFO)
        previous.sa_sigaction(number, info, context);
    else
        previous.sa_handler(number);
}

static void use_handler(bool is_starting) {
    pthread_mutex_lock(&handler_mutex);
    if (is_starting && handler_users++ == 0)
        sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
                  &previous);
    else if (!is_starting && --handler_users == 0)
        sigaction(SIGSEGV, &previous, NULL);
    pthread_mutex_unlock(&handler_mutex);
}

static bool call_or_escape(catcher *self, void (*function)(void *), void *data) {
    if (sigsetjmp(self->escape, 1))
        return false;
    active = self;
    function(data);
    return true;
}

bool ceria__call_catching_faults(void (*function)(void *), void *data, const void **address) {
    catcher self = {.address = address};
    const unsigned fp_mode = ceria__get_fp_mode(); /* a handler starts in the default one */
    use_handler(true);
    const bool has_returned = call_or_escape(&self, function, data);
    active = NULL;
    use_handler(false);
    ceria__set_fp_mode(fp_mode);
    return has_returned;
}
