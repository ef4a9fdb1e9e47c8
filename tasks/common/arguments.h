/* Describes a buffer that a range function takes as plain bytes. */
#ifndef CERIA_ARGUMENTS_H
#define CERIA_ARGUMENTS_H

#define BYTES(ROLE, NAME, FLAGS)                                                                             \
    { .role = (ROLE), .name = (NAME), .type = "uint8_t", .size = 1, .flags = (FLAGS) }

#endif
