/* Types for moving bytes of any alignment. */
#ifndef CERIA_RESHAPE_BLOCKS_H
#define CERIA_RESHAPE_BLOCKS_H

#include <stdint.h>

enum { BLOCK = 16 };
typedef uint8_t block __attribute__((vector_size(BLOCK)));
typedef uint32_t quarters __attribute__((vector_size(BLOCK)));
typedef uint64_t halves __attribute__((vector_size(BLOCK)));

typedef uint16_t loose16 __attribute__((aligned(1), may_alias));
typedef uint32_t loose32 __attribute__((aligned(1), may_alias));
typedef uint64_t loose64 __attribute__((aligned(1), may_alias));
typedef block loose_block __attribute__((aligned(1), may_alias));

#endif
