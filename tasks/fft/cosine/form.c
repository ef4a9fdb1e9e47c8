#include "form.h"

cosine_form ceria__cosine_form(const ceria_fft_options *options, size_t samples) {
    static const size_t types[][5] = {{2, 1, 2, 3, 4}, {3, 1, 3, 2, 4}};
    const ceria_fft_kind kind = options->kind;
    return (cosine_form){types[kind == CERIA_INVERSE_DCT || kind == CERIA_INVERSE_DST][options->type],
                         samples, .is_sine = kind == CERIA_DST || kind == CERIA_INVERSE_DST,
                         .is_orthogonal = options->scaling == CERIA_SCALE_BOTH};
}

axis_pass ceria__fourier_pass_of(const axis_pass *pass) {
    const size_t type = pass->cosine.type, n = pass->cosine.samples;
    axis_pass fourier = *pass;
    fourier.kind = type == 4 ? AXIS_FORWARD : type == 3 ? AXIS_REAL_INVERSE : AXIS_REAL_FORWARD;
    fourier.length = type == 1 ? period_of(&pass->cosine) : type == 4 && n % 2 == 0 ? n / 2 : n;
    fourier.in_count = type == 3 ? n / 2 + 1 : fourier.length;
    fourier.out_count = type < 3 ? fourier.length / 2 + 1 : fourier.length;
    fourier.scale = 1;
    return fourier;
}

cosine_twiddles ceria__cosine_twiddles(const axis_pass *pass, cosine_part part) {
    const cosine_form *const form = &pass->cosine;
    const size_t n = form->samples;
    const double scale = pass->scale, end = form->is_orthogonal ? M_SQRT2 : 1;
    const bool is_before = part == COSINE_BEFORE;
    if (form->type == 1)
        return is_before ? (cosine_twiddles){{0}, 1, end} : (cosine_twiddles){{0}, scale, 1 / end};
    if (form->type == 2 && !is_before)
        return (cosine_twiddles){{4 * n, 0, 1, n / 2 + 1}, 2 * scale, 1 / end};
    if (form->type == 3 && is_before)
        return (cosine_twiddles){{4 * n, 0, 1, n / 2 + 1}, scale, end};
    if (form->type != 4)
        return (cosine_twiddles){{0}, 1, 1};
    if (n % 2)
        return is_before ? (cosine_twiddles){{2 * n, 0, 1, n}, 1, 1}
                         : (cosine_twiddles){{8 * n, 1, 2, n}, 2 * scale, 1};
    return is_before ? (cosine_twiddles){{8 * n, 1, 4, n / 2}, 1, 1}
                     : (cosine_twiddles){{2 * n, 0, 1, n / 2}, 2 * scale, 1};
}

void ceria__put_cosine_twiddles(complex_table table, size_t index, const cosine_twiddles *twiddles) {
    const root_series roots = twiddles->roots;
    const double first = twiddles->scale * twiddles->first_weight;
    if (!roots.count) {
        ceria__put_value(table, index, twiddles->scale + I * first);
        return;
    }
    ceria__put_scaled_roots(table, index, 1, roots, twiddles->scale);
    ceria__put_value(table, index, first * root_of_unity(roots.first, roots.n));
}
