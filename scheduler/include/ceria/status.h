/* How Ceria reports failure. The library never exits or aborts. */
#ifndef CERIA_STATUS_H
#define CERIA_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#define CERIA_API __attribute__((visibility("default")))

#define CERIA_STATUS_TABLE(X)                                                                                \
    X(CERIA_OK, "success")                                                                                   \
    X(CERIA_INVALID, "invalid argument")                                                                     \
    X(CERIA_NO_MEMORY, "out of memory")                                                                      \
    X(CERIA_NOT_FOUND, "no such task or device")                                                             \
    X(CERIA_FAILED, "a job failed")                                                                          \
    X(CERIA_SKIPPED, "skipped after an earlier failure")                                                     \
    X(CERIA_CANCELLED, "cancelled")                                                                          \
    X(CERIA_DEVICE_ERROR, "device error")                                                                    \
    X(CERIA_SYSTEM_ERROR, "system error")                                                                    \
    X(CERIA_BUSY, "too many jobs are pending")                                                               \
    X(CERIA_TIMEOUT, "timed out")

#define CERIA_STATUS_NAME_(name, text) name,
typedef enum ceria_status { CERIA_STATUS_TABLE(CERIA_STATUS_NAME_) } ceria_status;

/* A status with a message that names the cause. You own this struct. A call fills it only when it fails,
 * and you may pass NULL if you do not want it. */
typedef struct ceria_error {
    ceria_status status;
    char message[1020];
} ceria_error;

/* A short description of a status. Do not free the string. */
CERIA_API const char *ceria_status_text(ceria_status status);

/* Stores `status` and a message, formatted as by printf, in `error`, which may be NULL. Returns `status`. */
CERIA_API ceria_status ceria_set_error(ceria_error *error, ceria_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#ifdef __cplusplus
}
#endif
#endif
