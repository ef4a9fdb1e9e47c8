/* OpenCV's filter2D, or its sepFilter2D if the kernel is separable. */
#include "problem.h"

#ifdef WITH_OPENCV
#include <opencv2/imgproc.hpp>

namespace {

struct opencv_way {
    cv::Mat in, out, kernel, row, column;
};

/* OpenCV correlates. */
cv::Mat reversed(real *values, size_t rows, size_t columns) {
    cv::Mat result;
    cv::flip(
        cv::Mat(static_cast<int>(rows), static_cast<int>(columns), cv::traits::Type<real>::value, values),
        result, -1);
    return result;
}

void run(const void *context) {
    const auto &self = *static_cast<const opencv_way *>(context);
    const cv::Point centre(-1, -1);
    if (self.row.empty())
        cv::filter2D(self.in, self.out, -1, self.kernel, centre, 0, cv::BORDER_CONSTANT);
    else
        cv::sepFilter2D(self.in, self.out, -1, self.row, self.column, centre, 0, cv::BORDER_CONSTANT);
}

} // namespace

size_t plan_ways(const problem *work, int threads, way ways[MAX_WAYS]) {
    if (work->shape[Y] == 1)
        return 0;
    cv::setNumThreads(threads);
    const cv::Size size(static_cast<int>(work->shape[X]), static_cast<int>(work->shape[Y]));
    const int type = CV_MAKETYPE(work->is_8_bit ? CV_8U : cv::traits::Depth<real>::value,
                                 static_cast<int>(work->channels));
    static opencv_way self;
    self.in = cv::Mat(size, type, work->in);
    self.out = cv::Mat(size, type, allocate_output(work->bytes));
    self.kernel = reversed(work->kernel, work->taps[Y], work->taps[X]);
    if (work->factors[X]) {
        self.row = reversed(work->factors[X], 1, work->taps[X]);
        self.column = reversed(work->factors[Y], work->taps[Y], 1);
    }
    ways[0] = {run, &self, self.out.data, 0};
    return 1;
}
#endif
