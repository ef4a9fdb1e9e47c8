/* The outputs of a batch. */
#ifndef TOOLS_COMMAND_BATCH_NAMES_H
#define TOOLS_COMMAND_BATCH_NAMES_H

#include "command/batch.h"

/* The path for each input, in one block for free(), or NULL without memory. Exits after wrong usage. */
char **name_outputs(const batch *work);

/* Exits if an output is an input, a report or another output. Returns false without memory. name_outputs
 * calls it. */
bool refuse_clashes(const batch *work, char *const *outputs);

/* Makes a folder, and those above it, where they are missing. */
ceria_status make_folders(const char *path, ceria_error *error);

/* The same for the folder of a file whose path has one. */
ceria_status make_folders_above(const char *file, ceria_error *error);

#endif
