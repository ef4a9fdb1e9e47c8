/* A group's output is a sum of products with its impulse response, and carries their rounding as white noise.
 * In the usual recurrence, the noise goes through the poles instead. White noise is worse only where later
 * sections remove a resonance and lift what is left. Both are estimated for a white input, from the energies
 * of impulse responses. */
#include "cascade_noise.h"

#include "cpu/cpu_steps.h"

#include <string.h>

enum { RESPONSE_LENGTH = 512 };

/* Filters a response in place, and returns its energy. */
static double filter(section by, double *response, size_t length) {
    const double b0 = (double)by.b0, b1 = (double)by.b1, b2 = (double)by.b2, a1 = (double)by.a1,
                 a2 = (double)by.a2;
    double z1 = 0, z2 = 0, energy = 0;
    for (size_t i = 0; i < length; i++) {
        const double x = response[i], y = b0 * x + z1;
        z1 = (b1 * x + z2) - a1 * y;
        z2 = b2 * x - a2 * y;
        response[i] = y;
        energy += y * y;
    }
    return energy;
}

/* Of the sections before each place, and of those after it. */
typedef struct energies {
    double before[CERIA_MAX_SECTIONS + 1], after[CERIA_MAX_SECTIONS + 1];
} energies;

/* Returns the noise of the usual recurrence, in which each section's rounding goes through its poles. */
static double find_energies(const section *sections, size_t count, energies *found) {
    double head[RESPONSE_LENGTH] = {1}, tail[RESPONSE_LENGTH] = {1}, noise = 0;
    found->before[0] = found->after[count] = 1;
    for (size_t i = 0; i < count; i++)
        found->before[i + 1] = filter(sections[i], head, RESPONSE_LENGTH);
    for (size_t i = count; i-- > 0;) {
        const section poles = {1, 0, 0, sections[i].a1, sections[i].a2};
        noise += found->before[i + 1] * filter(poles, memcpy(head, tail, sizeof head), RESPONSE_LENGTH);
        found->after[i] = filter(sections[i], tail, RESPONSE_LENGTH);
    }
    return noise;
}

/* The input and each section's state reach the output through the sections after them. */
static double noise_of_group(const section *sections, const energies *of, size_t first, size_t end,
                             size_t lanes) {
    double response[2 * MOST_LANES] = {1}, terms = 0;
    for (size_t i = end; i-- > first;)
        terms += of->before[i] * filter(sections[i], response, 2 * lanes);
    return terms * of->after[end];
}

bool ceria__is_noisy_along_lanes(const section *sections, size_t count, size_t lanes) {
    energies found;
    const double usual = find_energies(sections, count, &found);
    double noise = 0;
    for (size_t first = 0; first < count; first += lanes / 2)
        noise += noise_of_group(sections, &found, first, smaller(first + lanes / 2, count), lanes);
    /* Noise far above the output's own rounding comes from sharp resonances, which the estimates understate.
     */
    const bool is_amplified = noise > 8 * found.before[count];
    return !(noise <= (is_amplified ? 0.05 : 1) * usual);
}
