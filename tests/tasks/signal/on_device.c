/* The signal plans on an OpenCL device. Each kernel takes a second to build, so one process tries them all,
 * and all spectra have one length. SIGNAL_TRIALS=N draws more cases, in both precisions and with any length.
 */
#include "signal_trials.h"
#include "support/suite.h"

#include <stdlib.h>

enum { LENGTH = 16 };

START_TEST(random_cases_agree_with_the_definitions_however_they_are_cut) {
    const char *const wanted = getenv("SIGNAL_TRIALS");
    ceria_error error;
    ceria_device_info device;
    ceria_scheduler *const scheduler = ceria_open(&(ceria_options){.workers = 2}, &error);
    assert_ok(ceria_find_device(scheduler, "opencl", &device, &error), error);
    for (size_t i = 0; i < TRIAL_KINDS * (wanted ? strtoul(wanted, NULL, 10) : 4); i++) {
        static trial drawn;
        const bool is_double = wanted && i / TRIAL_KINDS % 2 && !device.lacks_double;
        draw_trial(&drawn, i % TRIAL_KINDS, i, is_double ? CERIA_DOUBLE : CERIA_FLOAT, 30000);
        if (!wanted && drawn.kind >= STFT) {
            /* The first of each kind takes more than one batch on a small device. */
            drawn.format = (ceria_signal_format){.channels = 2};
            drawn.spectrum.length = drawn.spectrum.fft_length = LENGTH;
            drawn.spectrum.hop = drawn.spectrum.hop % LENGTH + 1;
            drawn.count =
                (i < TRIAL_KINDS ? 1100 : i) * (drawn.kind == ISTFT ? 1 : drawn.spectrum.hop) + LENGTH;
            for (size_t j = 0; j < LENGTH; j++)
                drawn.values[j] = 1 - (double)j / 32;
        }
        check_trial(scheduler, &drawn, device.name);
    }
    ceria_close(scheduler);
}

void add_tests(TCase *tests) {
    tcase_add_test(tests, random_cases_agree_with_the_definitions_however_they_are_cut);
}
