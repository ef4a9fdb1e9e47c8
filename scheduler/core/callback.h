/* Completion callbacks. They run on the worker that ends the job, or else a ceria__completion carries them to
 * the program's libuv loop. */
#ifndef CERIA_CALLBACK_H
#define CERIA_CALLBACK_H

#include "scheduler.h"

typedef struct ceria__loop ceria__loop;
typedef struct ceria__completion ceria__completion;

/* Runs the callback of a job that is about to end. */
void ceria__call_back(ceria__worker *worker, ceria__job *job, const ceria_error *outcome);

/* Call these on the loop's thread. Close after the workers have stopped; that runs the callbacks that are
 * due. */
ceria__loop *ceria__open_loop(struct uv_loop_s *uv_loop, ceria_error *error);
void ceria__close_loop(ceria__loop *loop);

/* A completion is allocated at the spawn, so that ending a job cannot fail. It is filled in before the job
 * ends, and posted afterwards, so that the callback finds the job ended. */
ceria__completion *ceria__make_completion(ceria__loop *loop);
void ceria__fill_completion(ceria__completion *completion, const ceria__job *job, const ceria_error *outcome);
void ceria__post_completion(ceria__loop *loop, ceria__completion *completion);

/* These two accept NULL. */
void ceria__drop_completion(ceria__loop *loop, ceria__completion *completion);
size_t ceria__completions_due(const ceria__loop *loop);

#endif
