#include "fft/spectrum.h"

#include "fft/channels.h"
#include "fft/to_pixels.h"

#include <ceria/ranks.h>
#include <math.h>
#include <stdlib.h>

CERIA_KERNEL(logarithm, (OUT(float, bins, OWN_ELEMENT)), { bins[x] = logf(1 + bins[x]); });

ceria_status describe_spectrum(const picture *image, const picture_format *format, picture *drawing,
                               ceria_error *error) {
    return describe_picture(drawing, image->shape.width, image->shape.height, 1,
                            holds_floats(format) ? CERIA_F32 : CERIA_U8, error);
}

ceria_status spawn_spectrum(ceria_scheduler *scheduler, const picture *gray, ceria_view in,
                            const picture *drawing, ceria_view out, ceria_error *error) {
    const size_t count = sample_count(gray), row_bytes = gray->shape.width * sizeof(float);
    const bool wants_floats = drawing->shape.sample == CERIA_F32;
    const ceria_view bins = wants_floats ? ceria_matrix(out, row_bytes)
                                         : ceria_alloc_spread(scheduler, gray->shape.height, row_bytes, 0);

    const ceria_status status = ceria_spectrum_spawn(scheduler, &gray->shape, 0, in, bins, error);
    if (status == CERIA_OK)
        ceria_spawn(scheduler, &(ceria_job){.task = &logarithm,
                                            .out = {ceria_slice(bins, 0, count * sizeof(float))},
                                            .range = {count}});
    if (status == CERIA_OK && !wants_floats)
        spawn_to_pixels(scheduler, bins, (pixel_rule){.stretch = true}, drawing, out);
    if (!wants_floats)
        ceria_free(scheduler, bins);
    return status;
}

static ceria_status draw(ceria_scheduler *scheduler, const picture *gray, const picture *drawing,
                         ceria_error *error) {
    const ceria_view in = ceria_wrap_const(scheduler, gray->samples, picture_bytes(gray)),
                     out = ceria_wrap(scheduler, drawing->samples, picture_bytes(drawing));
    const ceria_status status = spawn_spectrum(scheduler, gray, in, drawing, out, error);
    ceria_free(scheduler, in);
    ceria_free(scheduler, out);
    const ceria_status waited = ceria_wait_all(scheduler, status ? NULL : error);
    return status ? status : waited;
}

ceria_status write_spectrum(ceria_scheduler *scheduler, const picture *image, const output_file *output,
                            const picture_format *format, ceria_error *error) {
    picture gray = {0}, drawing;
    ceria_status status = describe_spectrum(image, format, &drawing, error);
    if (status == CERIA_OK)
        status = allocate_samples(&drawing, error);
    if (status == CERIA_OK && image->shape.channels > 1) {
        status = convert_channels(image, 1, &gray, error);
        image = &gray;
    }
    if (status == CERIA_OK)
        status = draw(scheduler, image, &drawing, error);
    if (status == CERIA_OK)
        status = write_picture(output, format, &drawing, error);
    free(gray.samples);
    free(drawing.samples);
    return status;
}
