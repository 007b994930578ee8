/* SPDX-License-Identifier: MIT */

/* Runs one script on a device of this process. */

#ifndef RUN_EXECUTE_H
#define RUN_EXECUTE_H

#include "devices.h"

enum run_status {
   RUN_PASS,
   RUN_FAIL,
   RUN_SKIP,
};

struct run_result {
   enum run_status status;
   /* Why it failed or was skipped, in whole lines. */
   GString *message;
   /* Summed over the script's dispatches; zero except on the simulator. */
   uint64_t cycles, instructions, bytes;
   /* A GBytes with the final contents of each resource, empty for those that are not compared.
    * There are none unless they were asked for and the script reached its end.
    */
   GPtrArray *contents;
};

struct run_job {
   const char *name;
   const struct script *script;
   GBytes *spirv;
   bool keep_contents;
};

void
run_result_init(struct run_result *result);

void
run_result_finish(struct run_result *result);

void
run_result_fail(struct run_result *result, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Returns what has been appended to a file since the last call, and empties it. */
char *
drain_file(int fd);

/* stats_fd is the file to which the simulator appends its statistics. */
void
run_execute(struct run_driver *driver, const struct run_job *job, int stats_fd,
            struct run_result *result);

#endif
