/* Which sample of an axis stands in for one beyond its edges. */
#ifndef CERIA_CONVOLUTION_EDGE_INDEX_H
#define CERIA_CONVOLUTION_EDGE_INDEX_H

#include <ceria.h>

/* clang-format off */
CERIA_HELPERS(edge_helpers,
    /* An axis of `length` values, continued so that `before` more come first. Its values are groups of
     * `channels` that stay together, and all three count values. */
    typedef struct extended_axis {
        uint64_t length, before, channels;
    } extended_axis;

    static inline size_t edge_index(extended_axis axis, int mirrors, size_t index) {
        if (index - axis.before < axis.length)
            return index - axis.before;
        const size_t period = mirrors ? 2 * axis.length : axis.length;
        const size_t within = (index + period - axis.before % period) % period;
        if (within < axis.length)
            return within;
        return period - within - axis.channels + 2 * (within % axis.channels);
    }
);
/* clang-format on */

#endif
