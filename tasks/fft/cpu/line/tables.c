/* Fills a plan's tables. */
#include "fft/roots.h"
#include "plan.h"

#include <stdlib.h>

_Static_assert((int)FFT_MAX_RADIX <= (int)PRECISE_MAX_RADIX, "kernels are transformed by the same radices");

static complex_table take_table(const fft_plan *plan, arena *memory, size_t count) {
    return (complex_table){arena_take(memory, count, 2 * plan->real_bytes), plan->real_bytes, 1};
}

/* A group's place in the line is the digit reversal of what its bins have in common: their value modulo the
 * number of groups. */
static size_t residue_of_group(const fft_stages *stages, size_t level, size_t group) {
    size_t residue = 0;
    while (level-- > 0) {
        residue = residue * stages->stage[level].radix + group % stages->stage[level].radix;
        group /= stages->stage[level].radix;
    }
    return residue;
}

static void tabulate_twiddles(fft_plan *plan, size_t level, arena *memory) {
    fft_stage *const stage = &plan->stages.stage[level];
    const size_t radix = stage->radix, set = radix - 1;
    const complex_table down = take_table(plan, memory, set * stage->groups),
                        up = take_table(plan, memory, set * stage->part);
    stage->down_twiddles = down.values;
    stage->up_twiddles = up.values;
    for (size_t group = 0; down.values && group < stage->groups; group++) {
        const size_t residue = residue_of_group(&plan->stages, level, group);
        ceria__put_roots(down, group * set, 1, (root_series){radix * stage->groups, residue, residue, set});
    }
    for (size_t k = 1; up.values && k <= set; k++)
        ceria__put_roots(up, k - 1, set, (root_series){radix * stage->part, 0, k, stage->part});
}

static const void *tabulate_rotations(const fft_plan *plan, size_t radix, arena *memory) {
    const size_t half = radix / 2;
    const complex_table table = take_table(plan, memory, half * (half + FFT_BINS_AT_ONCE));
    for (size_t i = 0; table.values && i < round_up(half, FFT_BINS_AT_ONCE); i++) {
        const size_t backwards = radix - (i + 1), lane = i % FFT_BINS_AT_ONCE;
        ceria__put_roots(table, (i - lane) * half + lane, FFT_BINS_AT_ONCE,
                         (root_series){radix, backwards, backwards, half});
    }
    return table.values;
}

/* Stores the spectrum of `values`, divided by the length, in the order that the stages leave it. */
static bool store_spectrum(const fft_stages *stages, double complex *values, complex_table kernel) {
    size_t radices[FFT_MAX_STAGES];
    for (size_t level = 0; level < stages->count; level++)
        radices[level] = stages->stage[level].radix;
    if (!ceria__fft_precisely(values, stages->length, radices, stages->count))
        return false;
    for (size_t i = 0; i < stages->length; i++)
        ceria__put_value(kernel, i, values[i] / (double)stages->length);
    return true;
}

static uint64_t power_modulo(uint64_t base, uint64_t exponent, uint64_t modulus) {
    uint64_t result = 1;
    for (; exponent; exponent /= 2, base = base * base % modulus)
        if (exponent % 2)
            result = result * base % modulus;
    return result;
}

static bool generates_all(uint64_t generator, uint64_t prime) {
    uint64_t rest = prime - 1;
    for (uint64_t factor = 2; rest > 1; factor++) {
        if (rest % factor == 0 && power_modulo(generator, (prime - 1) / factor, prime) == 1)
            return false;
        while (rest % factor == 0)
            rest /= factor;
    }
    return true;
}

/* Transforming forward twice, with the spectrum of a sequence b as a factor in between, gives
 *     c[m] = sum over j of a[j] b[-(j + m)].
 * Both methods write the transform in that form, so samples and bins have the same slots.
 *
 * Rader: with sample and bin g^j in point j, the exponent is g^(j + m). */
static void lay_out_rader(const fft_plan *plan, uint32_t *slot, double complex *sequence) {
    const size_t prime = plan->length, period = plan->stages.length;
    uint64_t generator = 2;
    while (!generates_all(generator, prime))
        generator++;
    slot[0] = (uint32_t)(plan->slots - 1);
    for (uint64_t j = 0, power = 1; j < period; j++, power = power * generator % prime) {
        slot[power] = (uint32_t)fft_slot(&plan->stages, j);
        sequence[j ? period - j : 0] = root_of_unity(power, prime);
    }
}

/* Bluestein: 2 j m = (j + m)^2 - j^2 - m^2. */
static void lay_out_bluestein(const fft_plan *plan, complex_table chirp, double complex *sequence) {
    for (uint64_t j = 0; j + 1 < 2 * plan->length; j++) {
        const double complex root = root_of_unity(j * j, 2 * plan->length);
        sequence[j ? plan->stages.length - j : 0] = root;
        if (j < plan->length)
            ceria__put_value(chirp, j, conj(root));
    }
}

static bool tabulate_convolution(fft_plan *plan, uint32_t *slot, arena *memory) {
    const complex_table kernel = take_table(plan, memory, plan->stages.length);
    const complex_table chirp = take_table(plan, memory, plan->method == FFT_BLUESTEIN ? plan->length : 0);
    plan->bin_slot = slot;
    plan->kernel = kernel.values;
    plan->chirp = chirp.values;
    if (!slot)
        return true;

    double complex *const sequence = calloc(plan->stages.length, sizeof *sequence);
    if (!sequence)
        return false;
    if (plan->method == FFT_RADER)
        lay_out_rader(plan, slot, sequence);
    else
        lay_out_bluestein(plan, chirp, sequence);
    const bool stored = store_spectrum(&plan->stages, sequence, kernel);
    free(sequence);
    return stored;
}

bool ceria__fft_tabulate(fft_plan *plan, arena *memory) {
    fft_stages *const stages = &plan->stages;
    for (fft_stage *stage = stages->stage; stage < stages->stage + stages->count; stage++) {
        tabulate_twiddles(plan, (size_t)(stage - stages->stage), memory);
        stage->rotations =
            ceria__fft_is_fixed_radix(stage->radix) ? NULL : tabulate_rotations(plan, stage->radix, memory);
    }

    uint32_t *const sample_slot = arena_take(memory, plan->length, sizeof *sample_slot);
    for (size_t i = 0; sample_slot && i < plan->length; i++)
        sample_slot[i] = (uint32_t)fft_slot(stages, i);
    plan->sample_slot = sample_slot;
    if (plan->method != FFT_DIRECT)
        return tabulate_convolution(plan, sample_slot, memory);

    uint32_t *const bin_slot = arena_take(memory, plan->length, sizeof *bin_slot);
    for (size_t i = 0; sample_slot && bin_slot && i < plan->length; i++)
        bin_slot[residue_of_group(stages, stages->count, i)] = sample_slot[i];
    plan->bin_slot = bin_slot;
    return true;
}
