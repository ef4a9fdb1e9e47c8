#include "fence.h"

#include <sys/syscall.h>
#include <unistd.h>

enum { PRIVATE_EXPEDITED = 1 << 3, REGISTER_PRIVATE_EXPEDITED = 1 << 4 }; /* of <linux/membarrier.h> */

atomic_bool ceria__has_membarrier;

/* Linux takes microseconds to register a process that has one thread, but about 10 ms once it has more. So
 * this also runs when the library is loaded. */
__attribute__((constructor)) void ceria__prepare_fences(void) {
    if (syscall(SYS_membarrier, REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0)
        atomic_store(&ceria__has_membarrier, true);
}

bool ceria__heavy_fence(void) {
    return !atomic_load(&ceria__has_membarrier) || syscall(SYS_membarrier, PRIVATE_EXPEDITED, 0, 0) == 0;
}
