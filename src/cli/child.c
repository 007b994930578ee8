/* SPDX-License-Identifier: MIT */

/* Starts and reaps the workers of `compile` and the runners of `run`. */

#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "error.h"
#include "fork.h"

int
log_open(void)
{
   const int log = memfd_create("log", MFD_CLOEXEC);
   if (log < 0 || fcntl(log, F_SETFL, O_APPEND))
      die(STATUS_FAILED, "cannot make a file in memory: %s", g_strerror(errno));
   return log;
}

void
child_start(struct child *child, const char *const *arguments, GStrv environment)
{
   int sockets[2];
   if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
      die(STATUS_FAILED, "cannot start a worker: %s", g_strerror(errno));
   child->socket = sockets[0];
   child->log = log_open();

   g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
   g_strv_builder_add(builder, fork_executable());
   g_strv_builder_addv(builder, (const char **)arguments);
   g_auto(GStrv) argv = g_strv_builder_end(builder);

   /* The child may have to read a file such as /dev/fd/63. */
   const GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
   GError *error = NULL;
   if (!g_spawn_async_with_fds(NULL, argv, environment, flags, NULL, NULL, &child->pid, sockets[1],
                               child->log, child->log, &error))
      die(STATUS_FAILED, "cannot start a worker: %s", error->message);
   close(sockets[1]);
}

int
child_wait(struct child *child)
{
   int status = 0;
   close(child->socket);
   TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
   child->pid = 0;
   return status;
}
