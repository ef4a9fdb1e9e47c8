/* Ceria against bare OpenCL calls and StarPU, on the first device that StarPU takes. */
#define CL_TARGET_OPENCL_VERSION 120
#include "groups.h"

#include <ceria/backend.h>
#include <starpu.h>
#include <starpu_opencl.h>
#include <stdlib.h>
#include <string.h>

enum { JOBS = 1000, WORDS = 256, BYTES = WORDS * sizeof(uint32_t), COPY_BYTES = 256 << 20 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel, general_kernel;

static void check(int code) {
    if (code != 0)
        errx(1, "OpenCL or StarPU gave error %d", code);
}

static void start_peers(ceria_scheduler *scheduler) {
    ceria_device_info info;
    check((int)ceria_find_device(scheduler, NULL, &info, NULL));
    setenv("STARPU_OPENCL_ON_CPUS", info.is_gpu ? "0" : "1", 1);
    struct starpu_conf settings;
    starpu_conf_init(&settings);
    settings.ncpus = settings.ncuda = 0;
    settings.nopencl = 1;
    check(starpu_init(&settings));
    starpu_pause(); /* or its worker would spin through the others' turns */

    cl_device_id device = NULL;
    char name[1024] = "";
    starpu_opencl_get_context(0, &context);
    starpu_opencl_get_device(0, &device);
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    if (strncmp(name, info.description, strlen(info.description)) != 0)
        errx(1, "StarPU took %s, and Ceria %s", name, info.description);
    const char *source =
        "__kernel void advance(__global uint *v) { size_t x = get_global_id(0); v[x] = 3 * v[x] + 1; }"
        "typedef struct { ulong w[8]; } job;"
        "__kernel void general(__global uchar *memory, job j) {"
        "    size_t x = get_global_id(0);"
        "    __global uint *v = (__global uint *)(memory + j.w[6]);"
        "    if (x < j.w[3] && get_global_id(1) < j.w[4] && get_global_id(2) < j.w[5]) v[x] = 3 * v[x] + 1;"
        "}";
    cl_int code = 0;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &code);
    check(code ? code : clBuildProgram(program, 1, &device, "", NULL, NULL));
    kernel = clCreateKernel(program, "advance", &code);
    check(code);
    general_kernel = clCreateKernel(program, "general", &code);
    check(code);
    queue = clCreateCommandQueue(context, device, 0, &code);
    check(code);
}

static void stop_peers(void) {
    starpu_resume();
    starpu_shutdown();
}

static cl_mem make_buffer(cl_mem_flags flags, size_t bytes, void *host) {
    cl_int code = 0;
    cl_mem buffer = clCreateBuffer(context, flags, bytes, host, &code);
    check(code);
    return buffer;
}

static void enqueue(cl_command_queue where, cl_mem words) {
    check(clSetKernelArg(kernel, 0, sizeof words, &words));
    check(clEnqueueNDRangeKernel(where, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){WORDS}, 0, NULL, NULL));
}

static size_t chains[3]; /* run on each buffer */

static void chain_bare(const void *words) {
    for (int i = 0; i < JOBS; i++)
        enqueue(queue, (cl_mem)words);
    check(clFinish(queue));
    chains[0]++;
}

/* The calls that Ceria makes: its kernel takes any view and range, and it starts each job at once. */
static void chain_same_calls(const void *words) {
    const cl_ulong job[8] = {WORDS, 1, 1, WORDS, 1, 1, 0, BYTES};
    const size_t origin[3] = {0}, size[3] = {WORDS, 1, 1};
    for (int i = 0; i < JOBS; i++) {
        check(clSetKernelArg(general_kernel, 0, sizeof(cl_mem), &words));
        check(clSetKernelArg(general_kernel, 1, sizeof job, job));
        check(clEnqueueNDRangeKernel(queue, general_kernel, 3, origin, size, size, 0, NULL, NULL));
        check(clFlush(queue));
    }
    check(clFinish(queue));
    chains[0]++;
}

static void run_codelet(void *buffers[], void *argument) {
    (void)argument;
    cl_command_queue own = NULL;
    starpu_opencl_get_current_queue(&own);
    enqueue(own, (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0])); /* NOLINT(performance-no-int-to-ptr) */
}

static void chain_starpu(const void *handle) {
    static struct starpu_codelet codelet = {.opencl_funcs = {run_codelet},
                                            .opencl_flags = {STARPU_OPENCL_ASYNC},
                                            .nbuffers = 1,
                                            .modes = {STARPU_RW}};
    starpu_resume();
    for (int i = 0; i < JOBS; i++) {
        struct starpu_task *const task = starpu_task_create();
        task->cl = &codelet;
        task->handles[0] = (starpu_data_handle_t)handle;
        check(starpu_task_submit(task));
    }
    starpu_task_wait_for_all();
    starpu_pause();
    chains[1]++;
}

typedef struct held {
    ceria_scheduler *scheduler;
    ceria_view view;
} held;

static void chain_ceria(const void *context_) {
    const held *const it = context_;
    for (int i = 0; i < JOBS; i++)
        spawn_step(it->scheduler, &step, it->view, NULL);
    wait_for_all(it->scheduler);
    chains[2]++;
}

static void check_result(const uint32_t *words, size_t chain_count) {
    uint32_t expected = 0;
    for (size_t i = 0; i < chain_count * JOBS; i++)
        expected = 3 * expected + 1;
    if (!words || words[0] != expected || words[WORDS - 1] != expected)
        errx(1, "a chain gave a wrong result");
}

void time_chain(void) {
    static uint32_t words[2][WORDS];
    held ours = {open_scheduler((ceria_options){.device = "opencl"}), {0}};
    ours.view = ceria_alloc(ours.scheduler, BYTES);
    start_peers(ours.scheduler);
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)words[1], WORDS, sizeof(uint32_t));
    cl_mem bare = make_buffer(CL_MEM_COPY_HOST_PTR, BYTES, words[0]);
    contender all[] = {{.run = chain_bare, .context = bare},
                       {.run = chain_starpu, .context = handle},
                       {.run = chain_ceria, .context = &ours},
                       {.run = chain_same_calls, .context = bare}};
    time_contenders(all, 4, THOROUGH);
    check(clEnqueueReadBuffer(queue, bare, CL_TRUE, 0, BYTES, words[0], 0, NULL, NULL));
    starpu_resume();
    starpu_data_unregister(handle);
    starpu_shutdown();
    check_result(words[0], chains[0]);
    check_result(words[1], chains[1]);
    check_result(ceria_acquire(ours.scheduler, ours.view, NULL), chains[2]);
    ceria_close(ours.scheduler);
    static const char *const names[] = {"fewest bare calls", "StarPU", "Ceria", "the same calls, bare"};
    printf("\n%-22s %9s %12s   (goals: 1.2 of bare, 0.5 of StarPU)\n", "chain", "us a job", "Ceria / this");
    for (size_t i = 0; i < 4; i++)
        printf("%-22s %9.2f %12.2f\n", names[i], all[i].milliseconds * 1e3 / JOBS,
               all[2].milliseconds / all[i].milliseconds);
}

static void *pinned;

static void copy_pinned(const void *buffer) {
    check(clEnqueueWriteBuffer(queue, (cl_mem)buffer, CL_FALSE, 0, COPY_BYTES, pinned, 0, NULL, NULL));
    enqueue(queue, (cl_mem)buffer);
    check(clEnqueueReadBuffer(queue, (cl_mem)buffer, CL_TRUE, 0, COPY_BYTES, pinned, 0, NULL, NULL));
}

static void copy_ceria(const void *context_) {
    const held *const it = context_;
    ceria_spawn(it->scheduler, &(ceria_job){.task = &step, .out = {it->view}, .range = {WORDS}});
    wait_for_all(it->scheduler);
}

static const ceria_backend *opencl;

static ceria_status describe_as_discrete(size_t index, ceria_device_info *info, ceria_error *error) {
    const ceria_status status = opencl->describe(index, info, error);
    info->shares_memory = false;
    return status;
}

/* Sharing is turned off, or a device on the host's memory would copy nothing. */
void time_copies(void) {
    opencl = ceria_load_backend("opencl", NULL);
    if (!opencl)
        errx(1, "there is no OpenCL backend");
    ceria_backend discrete = *opencl;
    discrete.describe = describe_as_discrete;
    held ours = {open_scheduler((ceria_options){.device = "opencl",
                                                .backends = (const ceria_backend *[]){&discrete, NULL}}),
                 {0}};
    void *const memory = allocate_huge(COPY_BYTES);
    ours.view = ceria_wrap(ours.scheduler, memory, COPY_BYTES);
    start_peers(ours.scheduler);
    cl_int code = 0;
    pinned = clEnqueueMapBuffer(queue, make_buffer(CL_MEM_ALLOC_HOST_PTR, COPY_BYTES, NULL), CL_TRUE,
                                CL_MAP_READ | CL_MAP_WRITE, 0, COPY_BYTES, 0, NULL, NULL, &code);
    check(code);
    contender all[] = {{.run = copy_pinned, .context = make_buffer(0, COPY_BYTES, NULL)},
                       {.run = copy_ceria, .context = &ours}};
    time_contenders(all, 2, THOROUGH);
    stop_peers();
    ceria_close(ours.scheduler);
    free(memory);
    printf("\n%d MiB up and down, GB/s: Ceria %.1f, pinned %.1f (ratio %.2f, goal on a GPU 0.8)\n",
           COPY_BYTES >> 20, 2e-6 * COPY_BYTES / all[1].milliseconds, 2e-6 * COPY_BYTES / all[0].milliseconds,
           all[0].milliseconds / all[1].milliseconds);
}
