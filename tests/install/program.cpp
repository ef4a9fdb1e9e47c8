// The same from C++: a kernel, a range function, and a plan of the library.
#include <ceria/fft.h>

#include <complex>
#include <iostream>
#include <vector>

CERIA_KERNEL(ramp, (OUT(float, values), PARAM(float, step)), { values[x] = step * (float)x; });

CERIA_TASK(negate, (OUT(float, values)), {
    for (size_t i = call->begin[0]; i < call->end[0]; i++)
        values[i] = -values[i];
    return CERIA_OK;
});

int main() {
    ceria_error error;
    ceria_scheduler *const scheduler = ceria_open(nullptr, &error);
    if (!scheduler) {
        std::cerr << error.message << '\n';
        return 1;
    }
    std::vector<float> values(8);
    const ramp_params params{2};
    ceria_job job{};
    job.task = &ramp;
    job.out[0] = ceria_wrap(scheduler, values.data(), values.size() * sizeof(float));
    job.params = &params;
    job.range[0] = values.size();
    ceria_spawn(scheduler, &job);
    job.task = &negate;
    job.params = nullptr;
    ceria_spawn(scheduler, &job);

    std::vector<std::complex<float>> bins(5);
    ceria_fft_options options{};
    options.shape[0] = values.size();
    options.kind = CERIA_REAL_FORWARD;
    const bool ok = ceria_wait_all(scheduler, &error) == CERIA_OK &&
                    ceria_transform(scheduler, &options, values.data(), bins.data(), &error) == CERIA_OK;
    if (!ok)
        std::cerr << error.message << '\n';
    ceria_close(scheduler);
    return ok && bins[0].real() == -56 ? 0 : 1;
}
