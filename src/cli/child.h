/* SPDX-License-Identifier: MIT */

/* A child process that runs this program again, to keep a driver's crash away from the command. */

#ifndef CLI_CHILD_H
#define CLI_CHILD_H

#include <glib.h>

struct child {
   /* Zero while it is not running. */
   GPid pid;
   /* Connected to its standard input. */
   int socket;
   /* A log that gets its standard output and standard error. */
   int log;
};

/* Starts `memlift ARGUMENTS...`, and exits if it cannot. */
void
child_start(struct child *child, const char *const *arguments, GStrv environment);

/* Closes the socket, on which the child leaves, and returns its wait status. The log stays open. */
int
child_wait(struct child *child);

/* Opens a file in memory to which every write appends. */
int
log_open(void);

#endif
