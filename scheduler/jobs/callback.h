/* Completion callbacks: on the worker that ends a job, or carried to the program's libuv loop as notices. */
#ifndef CERIA_CALLBACK_H
#define CERIA_CALLBACK_H

#include "../scheduler.h"

typedef struct ceria__loop ceria__loop;
typedef struct ceria__notice ceria__notice;

/* Runs the callback of a job that is about to end. */
void ceria__call_back(ceria__seat *seat, ceria__job *job, const ceria_error *outcome);

/* These two on the loop's thread. Closing runs the callbacks that are due; no worker may be left. */
ceria__loop *ceria__open_loop(struct uv_loop_s *uv_loop, ceria_error *error);
void ceria__close_loop(ceria__loop *loop);

/* A notice is made at the spawn, so that ending a job cannot fail; filled before the job ends; and posted
 * after, so that the callback finds it ended. */
ceria__notice *ceria__make_notice(ceria__loop *loop);
void ceria__fill_notice(ceria__notice *notice, const ceria__job *job, const ceria_error *outcome);
void ceria__post_notice(ceria__loop *loop, ceria__notice *notice);

/* These two accept NULL. */
void ceria__drop_notice(ceria__loop *loop, ceria__notice *notice);
size_t ceria__notices_due(const ceria__loop *loop);

#endif
