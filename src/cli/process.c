/* SPDX-License-Identifier: MIT */

/* Starts workers, hands them jobs, and survives their deaths.
 *
 * A request is one line: the job's files, escaped as in C, with tabs between. The reply is one line
 * of JSON.
 */

#include "process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver/worker.h"
#include "error.h"
#include "fork.h"

static GStrv
radv_environment(GStrv env, const struct options *options, struct setting setting)
{
   env = environ_prepend(env, "RADV_DEBUG", "nocache", ",");
   env = g_environ_setenv(env, "MESA_VK_IGNORE_CONFORMANCE_WARNING", "true", true);
   if (setting.emit & (EMIT_REMARKS | EMIT_ANNOTATED)) {
      env = environ_prepend(env, "RADV_DEBUG", "nirdebuginfo", ",");
      env = g_environ_setenv(env, "ACO_LATE_DEBUG_INFO", "true", false);
   }

   /* Vulkan itself can ask for a wave size only in the stages that have workgroups. */
   if (options->wave_size) {
      const char *words = options->wave_size == 32 ? "pswave32,gewave32" : "rtwave64";
      env = environ_prepend(env, "RADV_PERFTEST", words, ",");
   }
   return env;
}

static GStrv
radeonsi_environment(GStrv env, const struct options *options, struct setting setting)
{
   if (setting.emit & EMIT_NIR)
      env = environ_prepend(env, "AMD_DEBUG", "vs,tcs,tes,gs,ps,cs,ts,ms,nir", ",");
   if (options->wave_size) {
      const char *words = options->wave_size == 32 ? "w32ge,w32ps,w32cs" : "w64ge,w64ps,w64cs";
      env = environ_prepend(env, "AMD_DEBUG", words, ",");
   }
   if (setting.emit & EMIT_ISA)
      env = g_environ_setenv(env, "radeonsi_debug_disassembly", "true", true);
   /* A threaded context would drop the debug messages that carry the results. */
   env = g_environ_setenv(env, "GALLIUM_THREAD", "0", true);
   env = g_environ_setenv(env, "mesa_glthread", "false", true);
   /* Or Mesa would announce each option that comes from the environment. */
   env = environ_prepend(env, "MESA_DEBUG", "silent", ",");
   return g_environ_setenv(env, "allow_glsl_extension_directive_midshader", "true", true);
}

static GStrv
worker_environment(const struct options *options, struct setting setting)
{
   GStrv env = fork_environment(BACKEND_NOOP, options->gpu.name);
   env = g_environ_setenv(env, "MESA_SHADER_CACHE_DISABLE", "true", true);
   /* Huge pages spare glslang's start most of its page faults, a fifth of a small shader's time. */
   env = environ_prepend(env, "GLIBC_TUNABLES",
                         "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304", ":");
   if (setting.stock)
      env = g_environ_setenv(env, "MEMLIFT", "off", true);
   if (setting.emit & EMIT_REMARKS)
      env = environ_prepend(env, "MEMLIFT", "remarks", ",");
   return options->driver == DRIVER_RADV ? radv_environment(env, options, setting)
                                         : radeonsi_environment(env, options, setting);
}

static void
start(struct process *process)
{
   g_autofree char *emit = g_strdup_printf("%u", process->setting.emit);
   g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
   g_strv_builder_add_many(builder, "worker", emit, NULL);
   g_strv_builder_addv(builder, (const char **)process->options->argv);
   g_auto(GStrv) arguments = g_strv_builder_end(builder);
   g_auto(GStrv) env = worker_environment(process->options, process->setting);
   child_start(&process->worker, (const char *const *)arguments, env);
}

void
process_stop(struct process *process)
{
   if (process->worker.pid) {
      child_wait(&process->worker);
      close(process->worker.log);
   }
}

static void
send_request(const struct process *process, const struct job *job)
{
   g_autoptr(GString) request = g_string_new(NULL);
   for (unsigned i = 0; i < job->files->len; i++) {
      g_autofree char *escaped = g_strescape(job->files->pdata[i], NULL);
      g_string_append_printf(request, "%s%c", escaped, i + 1 < job->files->len ? '\t' : '\n');
   }
   /* If the worker is dead, receive_reply() finds out. */
   TEMP_FAILURE_RETRY(send(process->worker.socket, request->str, request->len, MSG_NOSIGNAL));
}

static json_t *
receive_reply(const struct process *process, bool *timed_out)
{
   const int64_t deadline =
      g_get_monotonic_time() + (int64_t)process->options->timeout_seconds * G_USEC_PER_SEC;
   g_autoptr(GString) reply = g_string_new(NULL);
   while (reply->len == 0 || reply->str[reply->len - 1] != '\n') {
      struct pollfd ready = {process->worker.socket, POLLIN};
      const int left = (int)MAX((deadline - g_get_monotonic_time()) / 1000, 0);
      *timed_out = TEMP_FAILURE_RETRY(poll(&ready, 1, left)) == 0;

      char chunk[65536];
      const ssize_t length =
         *timed_out ? 0 : TEMP_FAILURE_RETRY(read(process->worker.socket, chunk, sizeof(chunk)));
      if (length <= 0)
         return NULL;
      g_string_append_len(reply, chunk, length);
   }
   return json_loadb(reply->str, reply->len, 0, NULL);
}

static json_t *
failure(const struct job *job, const char *error)
{
   return json_pack("{so so}", "file", text_json(job->name), "error", text_json(error));
}

static json_t *
explain_death(struct process *process, const struct job *job, bool timed_out)
{
   kill(process->worker.pid, SIGKILL);
   const int status = child_wait(&process->worker);
   g_autofree char *raw_log = worker_read_log(process->worker.log);
   g_autofree char *log = worker_plain_log(raw_log);
   close(process->worker.log);

   g_autoptr(GString) error = g_string_new(NULL);
   g_string_printf(error, "%s: error: ", job->name);
   if (timed_out) {
      g_string_append_printf(error, "the compiler was stopped after %u s; --timeout sets the limit",
                             process->options->timeout_seconds);
   } else if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_OUT_OF_MEMORY) {
      g_string_append(error, "the compiler ran out of memory");
   } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM) {
      g_string_append_printf(error, "its macros were still expanding at the limit of %u s",
                             process->options->module.glsl.preprocess_seconds);
   } else if (WIFSIGNALED(status)) {
      g_string_append_printf(error, "the compiler crashed (%s)", g_strsignal(WTERMSIG(status)));
   } else {
      g_string_append_printf(error, "the compiler exited with status %d", WEXITSTATUS(status));
   }
   if (*log)
      g_string_append_printf(error, "\n%s", log);
   return failure(job, error->str);
}

json_t *
process_compile(struct process *process, const struct job *job)
{
   if (job->error)
      return failure(job, job->error);
   if (!process->worker.pid)
      start(process);

   send_request(process, job);
   bool timed_out = false;
   g_autoptr(json_t) reply = receive_reply(process, &timed_out);
   if (!reply)
      return explain_death(process, job, timed_out);

   if (json_object_del(reply, WORKER_LEAVING) == 0)
      process_stop(process);
   json_t *result = json_pack("{so}", "file", text_json(job->name));
   json_object_update(result, reply);
   return result;
}
