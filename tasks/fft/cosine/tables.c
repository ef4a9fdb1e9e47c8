/* Fills the tables of a cosine pass on the CPU, from the formulas of form.h. */
#include "fft/cpu/plan.h"
#include "form.h"
#include "mirror_order.h"

/* ---- What each value of the Fourier transform is made of, or makes ---- */

/* Before the transform, the value's parts are the matrix times the samples. After it, the samples are the
 * matrix times the parts. A value that has to do with one sample names it twice. */
typedef struct link {
    size_t sample[2];
    double matrix[2][2];
} link;

typedef struct mapper {
    const cosine_form *form;
    cosine_part part;
    cosine_twiddles twiddles;
    const fft_plan *fft;
    bool is_halved;
} mapper;

static double complex twiddle(const mapper *map, size_t k) {
    const cosine_twiddles *const all = &map->twiddles;
    return all->scale * (k ? 1 : all->first_weight) *
           root_of_unity(all->roots.first + k * all->roots.step, all->roots.n);
}

static double weight_of_end(const mapper *map, size_t sample) {
    const bool is_end = !map->form->is_sine && (sample == 0 || sample + 1 == map->form->samples);
    return map->twiddles.scale * (is_end ? map->twiddles.first_weight : 1);
}

/* Multiplies by a complex factor. */
static link turning(size_t first, size_t second, double complex by) {
    return (link){{first, second}, {{creal(by), -cimag(by)}, {cimag(by), creal(by)}}};
}

/* The sample is the real part of the value times a factor. */
static link real_part_to(size_t sample, double complex by) {
    return (link){{sample, sample}, {{creal(by), -cimag(by)}, {creal(by), -cimag(by)}}};
}

static link from_one(size_t sample, double complex by) {
    return (link){{sample, sample}, {{creal(by), 0}, {cimag(by), 0}}};
}

typedef struct weighted_sample {
    size_t sample;
    double weight;
} weighted_sample;

/* Value j of the real signal that the Fourier transform takes or gives. */
static weighted_sample signal_at(const mapper *map, size_t j) {
    const cosine_form *const form = map->form;
    const size_t n = form->samples, period = period_of(form);
    if (form->type != 1) {
        const size_t sample = sample_in_mirror_order(j, n);
        return (weighted_sample){sample, sample % 2 && form->is_sine != (form->type == 4) ? -1 : 1};
    }
    const size_t folded = smaller(j, period - j);
    if (!form->is_sine)
        return (weighted_sample){folded, weight_of_end(map, folded)};
    return folded % (n + 1) ? (weighted_sample){folded - 1, folded == j ? 1 : -1} : (weighted_sample){0, 0};
}

static link link_of_signal(const mapper *map, size_t j) {
    const size_t n = map->form->samples;
    if (map->form->type == 4 && n % 2 == 0) {
        link both = turning(2 * j, n - 1 - 2 * j, twiddle(map, j));
        for (size_t row = 0; map->form->is_sine && row < 2; row++)
            both.matrix[row][1] *= -1;
        return both;
    }
    const weighted_sample re = signal_at(map, j << map->is_halved);
    if (map->is_halved) {
        const weighted_sample im = signal_at(map, 2 * j + 1);
        return (link){{re.sample, im.sample}, {{re.weight, 0}, {0, im.weight}}};
    }
    return map->part == COSINE_AFTER
               ? real_part_to(re.sample, re.weight)
               : from_one(re.sample, re.weight * (map->form->type == 4 ? twiddle(map, j) : 1));
}

static link link_of_bin(const mapper *map, size_t k) {
    const cosine_form *const form = map->form;
    const size_t n = form->samples;
    if (form->type == 1)
        return real_part_to(k - form->is_sine,
                            form->is_sine ? I * map->twiddles.scale : weight_of_end(map, k));
    const double complex by = twiddle(map, k);
    link result;
    if (form->type == 4)
        result = n % 2 ? real_part_to(k, by) : turning(n - 1 - 2 * k, 2 * k, I * by);
    else if (k > 0 && 2 * k < n)
        result = turning(n - k, k, form->type == 2 ? I * by : -I * conj(by));
    else
        result = form->type == 2 ? real_part_to(k, by) : from_one(k, creal(by) - cimag(by));
    for (size_t i = 0; form->is_sine && i < 2; i++)
        result.sample[i] = n - 1 - result.sample[i];
    return result;
}

/* ---- Maps ---- */

typedef struct map_writer {
    map_term *term;
    complex_table weights;
    size_t count; /* of complex values among the weights so far */
} map_writer;

static void put_single(map_writer *to, uint32_t slot, link by) {
    *to->term++ = (map_term){{slot}, {(uint32_t)by.sample[0], (uint32_t)by.sample[1]}};
    for (size_t row = 0; row < 2; row++)
        ceria__put_value(to->weights, to->count++, by.matrix[row][0] + I * by.matrix[row][1]);
}

static double complex factor_of(link by) {
    return by.matrix[0][0] - I * by.matrix[0][1];
}

/* With Z for the transform of a real line's pairs, bin k of the line is own Z[k] + other conj(Z[m - k]), and
 * the inverse takes twice the conjugate factors. In half angles, neither is the difference of close numbers.
 */
static void put_pair(map_writer *to, const mapper *map, const uint32_t *slot, size_t k) {
    const size_t m = map->fft->length, bins[] = {k, m - k};
    const link links[] = {link_of_bin(map, k), link_of_bin(map, m - k)};
    map_term *const term = to->term++;
    for (size_t i = 0; i < 2; i++) {
        term->slot[i] = slot[bins[i]];
        term->sample[2 * i] = (uint32_t)links[i].sample[0];
        term->sample[2 * i + 1] = (uint32_t)links[i].sample[1];
        const double complex half = root_of_unity(m + 2 * bins[i], 8 * m);
        const double complex own = creal(half) * half, other = -I * cimag(half) * half;
        const bool is_after = map->part == COSINE_AFTER;
        ceria__put_value(to->weights, to->count++, factor_of(links[i]) * (is_after ? own : 2 * conj(own)));
        ceria__put_value(to->weights, to->count++,
                         is_after ? factor_of(links[i]) * other : 2 * conj(factor_of(links[1 - i]) * other));
    }
}

/* Terms go through the slots in their order, which the caches like. Those of short code go by their bins. */
static size_t bin_in_turn(const mapper *map, size_t turn) {
    const fft_stages *const stages = &map->fft->stages;
    if (map->part == COSINE_BEFORE || map->fft->method != FFT_DIRECT || has_short_code(map->form))
        return turn;
    size_t radices[FFT_MAX_STAGES];
    for (size_t level = 0; level < stages->count; level++)
        radices[level] = stages->stage[stages->count - 1 - level].radix;
    return digit_reversed(turn, stages->length, radices, stages->count);
}

static void put_halved_bins(map_writer *to, const mapper *map, const uint32_t *slot) {
    const size_t m = map->fft->length;
    const bool is_after = map->part == COSINE_AFTER;
    for (size_t turn = 1; turn < m; turn++) {
        const size_t k = bin_in_turn(map, turn);
        if (2 * k < m)
            put_pair(to, map, slot, k);
    }
    if (map->form->type != 1 || !map->form->is_sine) { /* bins 0 and m are the sum and the difference */
        const link low = link_of_bin(map, 0), high = link_of_bin(map, m);
        const double a = low.matrix[0][0], b = high.matrix[0][0];
        put_single(to, slot[0],
                   (link){{low.sample[0], high.sample[0]}, {{a, is_after ? a : b}, {is_after ? b : a, -b}}});
    }
    if (m % 2 == 0) { /* the middle bin is a conjugate */
        link middle = link_of_bin(map, m / 2);
        for (size_t i = 0; i < 2; i++) {
            middle.matrix[i][1] *= is_after ? -1 : 2;
            middle.matrix[i][0] *= is_after ? 1 : 2;
        }
        for (size_t i = 0; !is_after && i < 2; i++)
            middle.matrix[1][i] *= -1;
        put_single(to, slot[m / 2], middle);
    }
}

static void put_whole_bins(map_writer *to, const mapper *map, const uint32_t *slot, size_t count) {
    const size_t m = map->fft->length;
    for (size_t k = 0; k < count; k++) {
        const bool is_mirrored = map->form->type == 3 && 2 * k > m;
        link bin = link_of_bin(map, is_mirrored ? m - k : k);
        for (size_t i = 0; is_mirrored && i < 2; i++)
            bin.matrix[1][i] *= -1;
        put_single(to, slot[k], bin);
    }
}

/* An inverse is the forward transform with its output backwards. */
static uint32_t slot_of_signal(const mapper *map, size_t j) {
    const fft_plan *const fft = map->fft;
    return map->part == COSINE_BEFORE ? fft->sample_slot[j] : fft->bin_slot[j ? fft->length - j : 0];
}

static void put_terms(map_writer to, const mapper *map, const cosine_map *size) {
    const uint32_t *const slot = map->part == COSINE_BEFORE ? map->fft->sample_slot : map->fft->bin_slot;
    if ((map->form->type == 3) == (map->part == COSINE_AFTER)) {
        for (size_t j = 0; j < size->singles; j++)
            put_single(&to, slot_of_signal(map, j), link_of_signal(map, j));
    } else if (map->is_halved) {
        put_halved_bins(&to, map, slot);
    } else {
        put_whole_bins(&to, map, slot, size->singles);
    }
}

/* Gives each sample the number of its vector in the scratch memory. */
static void put_places(uint32_t *place, const mapper *map, const cosine_map *terms, size_t channels) {
    const size_t n = map->form->samples;
    if (terms->is_staged) {
        for (size_t j = 0; j < n; j++)
            place[j * channels] = (uint32_t)(2 * map->fft->slots + j);
    } else if (!terms->pairs && !terms->singles) {
        for (size_t j = 0; j < n; j++)
            place[sample_in_mirror_order(j, n) * channels] =
                2 * (size_t)slot_of_signal(map, j >> map->is_halved) + (j & map->is_halved);
    }
    for (size_t t = 0; !terms->is_staged && t < terms->pairs + terms->singles; t++)
        for (size_t i = t < terms->pairs ? 4 : 2; i-- > 0;)
            place[terms->terms[t].sample[i] * channels] = 2 * (size_t)terms->terms[t].slot[i / 2] + i % 2;
}

static void tabulate_map(cpu_axis *plan, cosine_part part, arena *memory) {
    const axis_pass fourier = ceria__fourier_pass_of(&plan->pass);
    const mapper map = {&plan->pass.cosine, part, ceria__cosine_twiddles(&plan->pass, part), &plan->first.fft,
                        is_halved(&fourier)};
    cosine_map *const terms = part == COSINE_BEFORE ? &plan->cosines.before : &plan->cosines.after;
    port *const side = part == COSINE_BEFORE ? &plan->first.in : &plan->first.out;
    const size_t real = real_bytes(plan->pass.precision), channels = plan->cosines.channels;
    map_writer to = {.term = arena_take(memory, terms->pairs + terms->singles, sizeof(map_term))};
    to.weights = (complex_table){
        arena_take(memory, terms->pairs * PAIR_WEIGHTS + terms->singles * SINGLE_WEIGHTS, real), real, 1};
    uint32_t *const place = arena_take(memory, side->count, sizeof *place);
    terms->terms = to.term;
    terms->weights = to.weights.values;
    side->place = place;
    side->places = side->count;
    if (!place)
        return;
    put_terms(to, &map, terms);
    put_places(place, &map, terms, channels);
    for (size_t i = 0; channels > 1 && i < side->count; i++)
        place[i] = place[i - i % channels] + (uint32_t)(i % channels * 2 * plan->cosines.line_points);
}

/* ---- The other routes ---- */

/* How much of sample j goes into result k, by the definition. Positions count half samples. Those on a
 * mirror have no image, and so count once. */
static double matrix_entry(const axis_pass *pass, size_t j, size_t k) {
    const cosine_form *const form = &pass->cosine;
    const size_t period = period_of(form), type = form->type, whole = form->is_sine ? 2 : 0;
    const size_t of_sample = 2 * j + (type % 2 ? whole : 1), of_result = 2 * k + (type < 3 ? whole : 1);
    const double complex root = root_of_unity(of_sample * of_result, 4 * period);
    const double end = form->is_orthogonal ? M_SQRT1_2 : 1;
    return pass->scale * (form->is_sine ? -cimag(root) : creal(root)) * (of_sample % period ? 2 : 1 / end) *
           (of_result % period ? 1 : end);
}

/* For each vector of results, a vector for each sample. The last vector of results overlaps the one before.
 */
static void tabulate_matrix(cpu_axis *plan, arena *memory) {
    const size_t n = plan->pass.length, lanes = plan->isa.lanes, real = real_bytes(plan->pass.precision);
    const complex_table table = {arena_take(memory, n * round_up(n, lanes), real), real, 1};
    plan->cosines.table = table.values;
    for (size_t i = 0; table.values && i < n * round_up(n, lanes); i += 2) {
        const size_t j = i / lanes % n, k = start_of_group(i / lanes / n, lanes, n) + i % lanes;
        ceria__put_value(table, i / 2,
                         matrix_entry(&plan->pass, j, k) + I * matrix_entry(&plan->pass, j, k + 1));
    }
}

/* For short.c: the entries of the matrix that link the first sample with each coefficient. */
static void tabulate_cosines_of_8(cpu_axis *plan, arena *memory) {
    const axis_pass *const pass = &plan->pass;
    const complex_table table = {arena_take(memory, 8, real_bytes(pass->precision)),
                                 real_bytes(pass->precision), 1};
    plan->cosines.table = table.values;
    double entries[8];
    for (size_t k = 0; k < 8; k++)
        entries[k] = pass->cosine.type == 2 ? matrix_entry(pass, 0, k) : matrix_entry(pass, k, 0);
    for (size_t i = 0; table.values && i < 4; i++)
        ceria__put_value(table, i, entries[2 * i] + I * entries[2 * i + 1]);
}

static void tabulate_twiddles(cpu_axis *plan, arena *memory) {
    const cosine_twiddles twiddles = ceria__cosine_twiddles(&plan->pass, plan->pass.cosine.part);
    const size_t real = real_bytes(plan->pass.precision);
    const complex_table table = {arena_take(memory, twiddle_count(&twiddles), 2 * real), real, 1};
    plan->cosines.table = table.values;
    if (table.values)
        ceria__put_cosine_twiddles(table, 0, &twiddles);
}

bool ceria__tabulate_cosines(cpu_axis *plan, arena *memory) {
    if (plan->cosines.route == COSINES_ALONG_LINE) {
        tabulate_twiddles(plan, memory);
    } else if (plan->cosines.route == COSINES_BY_MATRIX) {
        tabulate_matrix(plan, memory);
    } else {
        if (!ceria__fft_tabulate(&plan->first.fft, memory))
            return false;
        tabulate_map(plan, COSINE_BEFORE, memory);
        tabulate_map(plan, COSINE_AFTER, memory);
        if (has_short_code(&plan->pass.cosine) && plan->pass.length == 8)
            tabulate_cosines_of_8(plan, memory);
    }
    return true;
}
