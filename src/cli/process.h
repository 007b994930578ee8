/* SPDX-License-Identifier: MIT */

/* One worker process, as the command sees it. driver/worker.c is the other end. */

#ifndef CLI_PROCESS_H
#define CLI_PROCESS_H

#include "child.h"
#include "jobs.h"
#include "result.h"

/* What a worker's driver is started with. It cannot be changed later. */
struct setting {
   bool stock;
   /* A mask of enum emit. With RADV, remarks and annotations need a setting of their own. */
   unsigned emit;
};

struct process {
   const struct options *options;
   struct setting setting;
   /* Its log holds what it wrote during this job. */
   struct child worker;
};

/* Returns the job's result, which says so if the worker crashed or hung. Starts one if need be. */
json_t *
process_compile(struct process *process, const struct job *job);

void
process_stop(struct process *process);

#endif
