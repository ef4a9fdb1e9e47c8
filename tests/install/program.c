/* Uses both installed libraries: a kernel of its own, and a task of the library by name. The argument is
 * the device. */
#include <ceria/task_init.h>
#include <stdio.h>

CERIA_KERNEL(count, (OUT(float, numbers)), { numbers[x] = (float)x; });

int main(int argc, char **argv) {
    ceria_error error;
    ceria_scheduler *const scheduler =
        ceria_open(&(ceria_options){.tasks = ceria_task_init, .device = argv[argc - 1]}, &error);
    if (!scheduler) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    float values[8] = {0};
    const ceria_view all = ceria_wrap(scheduler, values, sizeof values);
    const ceria_view matrix = ceria_matrix(all, sizeof values / 2);
    ceria_spawn(scheduler, &(ceria_job){.task = &count, .out = {all}, .range = {8}});
    ceria_spawn(scheduler,
                &(ceria_job){.name = "NORMALIZATION", .in = {matrix}, .out = {matrix}, .range = {2, 2}});
    const ceria_status status = ceria_wait_all(scheduler, &error);
    if (status != CERIA_OK)
        fprintf(stderr, "%s\n", error.message);
    ceria_close(scheduler);
    return status == CERIA_OK && values[7] == 3.5F ? 0 : 1;
}
