/* SPDX-License-Identifier: MIT */

/* A runner is a child process that runs one script after another on one driver. The environment
 * picks the driver, the passes and the simulator's seed, and a crash costs one script.
 */

#ifndef RUN_RUNNER_H
#define RUN_RUNNER_H

#include "child.h"
#include "execute.h"
#include "load.h"

/* The argument after `run` that makes the process a runner. */
#define RUNNER_ARGUMENT "--runner"

struct runner {
   /* "stock", "memlift", or another driver as the user named it. */
   const char *driver;
   /* The simulator's seed, or -1 off the simulator. */
   int64_t seed;
   GStrv environment;
   unsigned timeout;
   bool keep_contents;
   /* The runner whose contents this one's must equal, or NULL. */
   const struct runner *baseline;

   /* Of the last script. */
   struct run_result result;
   /* How often each "pass/rewrite" was applied. */
   GTree *rewrites;

   struct child child;
};

/* Starts the process if need be, and hands it the script. */
void
runner_send(struct runner *runner, const struct loaded_script *loaded);

/* Waits for the script's result. */
void
runner_receive(struct runner *runner, const char *name);

/* Forgets the last script. */
void
runner_reset(struct runner *runner);

/* Ends the process, and returns whether it ended well. */
bool
runner_finish(struct runner *runner);

int
runner_main(void);

#endif
