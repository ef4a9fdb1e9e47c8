/* Removes named temporary files when a signal ends the program. */
#ifndef TOOLS_FILES_SIGNALS_H
#define TOOLS_FILES_SIGNALS_H

#include <stdbool.h>

/* Takes over `path`, which is from malloc(). Returns false, and leaves it to the caller, if the list is full.
 */
bool remove_on_signal(char *path);

/* Takes `path` off the list and frees it. The file stays. */
void release_signal_path(char *path);

#endif
