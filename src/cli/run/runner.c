/* SPDX-License-Identifier: MIT */

/* Both ends of the connection to a runner. Messages are GVariants, each after its size. */

#include "runner.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../sim/sim_env.h"
#include "error.h"
#include "memlift/remarks.h"
#include "print.h"
#include "text.h"

/* Name, text, SPIR-V, timeout, and whether to keep the contents. */
#define REQUEST "(ayayayub)"
/* The members of struct run_result. */
#define REPLY "(uaytttaay)"

static bool
transfer(int socket, void *data, size_t size, bool sending)
{
   for (char *rest = data; size;) {
      ssize_t done = sending ? send(socket, rest, size, MSG_NOSIGNAL) : recv(socket, rest, size, 0);
      if (done < 0 && errno == EINTR)
         continue;
      if (done <= 0)
         return false;
      rest += done;
      size -= done;
   }
   return true;
}

/* A failure shows when the next message is awaited. */
static void
send_message(int socket, GVariant *floating)
{
   g_autoptr(GVariant) message = g_variant_ref_sink(floating);
   size_t size = g_variant_get_size(message);
   if (transfer(socket, &size, sizeof(size), true))
      transfer(socket, (void *)g_variant_get_data(message), size, true);
}

static GVariant *
receive_message(int socket, const char *type)
{
   size_t size;
   if (!transfer(socket, &size, sizeof(size), false))
      return NULL;

   void *data = g_malloc(size);
   g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
   if (!transfer(socket, data, size, false))
      return NULL;
   return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(type), bytes, true));
}

static GVariant *
wrap_bytes(GBytes *bytes)
{
   return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true);
}

static void
serve(struct run_driver *driver, int stats, GVariant *request)
{
   struct run_job job;
   const char *text;
   g_autoptr(GVariant) spirv = NULL;
   unsigned timeout;
   gboolean keep_contents;
   g_variant_get(request, "(^&ay^&ay@ayub)", &job.name, &text, &spirv, &timeout, &keep_contents);

   /* The copy aligns the words. The parent has already parsed the text without error. */
   struct script *script = script_parse(job.name, text, NULL);
   job.script = script;
   job.spirv = g_bytes_new(g_variant_get_data(spirv), g_variant_get_size(spirv));
   job.keep_contents = keep_contents;

   struct run_result result;
   run_result_init(&result);
   alarm(timeout);
   run_execute(driver, &job, stats, &result);
   alarm(0);

   GVariantBuilder contents;
   g_variant_builder_init(&contents, G_VARIANT_TYPE_BYTESTRING_ARRAY);
   for (unsigned i = 0; i < result.contents->len; i++)
      g_variant_builder_add_value(&contents, wrap_bytes(result.contents->pdata[i]));
   send_message(STDIN_FILENO,
                g_variant_new("(u^aytttaay)", result.status, result.message->str, result.cycles,
                              result.instructions, result.bytes, &contents));

   run_result_finish(&result);
   g_bytes_unref(job.spirv);
   script_free(script);
}

int
runner_main(void)
{
   prctl(PR_SET_PDEATHSIG, SIGKILL);

   /* The simulator, if it is there, opens this at each dispatch. */
   const int stats = log_open();
   g_autofree char *stats_path = g_strdup_printf("/proc/self/fd/%d", stats);
   g_setenv(MEMLIFT_SIM_STATS_ENV, stats_path, true);

   g_autoptr(GError) error = NULL;
   struct run_driver *driver = run_driver_open(&error);
   if (!driver)
      die(STATUS_FAILED, "%s", error->message);

   for (GVariant *request; (request = receive_message(STDIN_FILENO, REQUEST));) {
      serve(driver, stats, request);
      g_variant_unref(request);
   }
   run_driver_close(driver);
   return STATUS_OK;
}

void
runner_send(struct runner *runner, const struct loaded_script *loaded)
{
   if (!runner->child.pid)
      child_start(&runner->child, (const char *[]){"run", RUNNER_ARGUMENT, NULL},
                  runner->environment);
   send_message(runner->child.socket,
                g_variant_new("(^ay^ay@ayub)", loaded->name, loaded->text,
                              wrap_bytes(loaded->spirv), runner->timeout, runner->keep_contents));
}

/* Counts the remarks in the log, and returns its other lines. */
static GString *
read_log(struct runner *runner)
{
   g_autofree char *log = drain_file(runner->child.log);
   GString *others = g_string_new(NULL);

   for (char *rest = log, *line; (line = text_next_line(&rest));) {
      g_auto(GStrv) fields = g_strsplit(line, "\t", 5);
      if (g_strv_length(fields) < 5 || strcmp(fields[0], MEMLIFT_REMARK_PREFIX) != 0) {
         g_string_append_printf(others, "%s\n", line);
      } else if (strcmp(fields[1], "applied") == 0) {
         char *key = g_strjoin("/", fields[2], fields[3], NULL);
         unsigned count = GPOINTER_TO_UINT(g_tree_lookup(runner->rewrites, key));
         g_tree_insert(runner->rewrites, key, GUINT_TO_POINTER(count + 1));
      }
   }
   return others;
}

static void
read_reply(GVariant *reply, struct run_result *result)
{
   const char *message;
   g_autoptr(GVariantIter) contents = NULL;
   g_variant_get(reply, "(u^&aytttaay)", &result->status, &message, &result->cycles,
                 &result->instructions, &result->bytes, &contents);
   g_string_assign(result->message, message);
   for (GVariant *bytes; (bytes = g_variant_iter_next_value(contents)); g_variant_unref(bytes))
      g_ptr_array_add(result->contents, g_variant_get_data_as_bytes(bytes));
}

void
runner_receive(struct runner *runner, const char *name)
{
   struct run_result *result = &runner->result;
   g_autoptr(GVariant) reply = receive_message(runner->child.socket, REPLY);
   int status = reply ? 0 : child_wait(&runner->child);

   if (reply)
      read_reply(reply, result);
   else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
      run_result_fail(result, "%s: not done after %u s; see --timeout", name, runner->timeout);
   else if (WIFSIGNALED(status))
      run_result_fail(result, "%s: the driver stopped: %s", name, g_strsignal(WTERMSIG(status)));
   else
      run_result_fail(result, "%s: the driver exited with status %d", name, WEXITSTATUS(status));

   g_autoptr(GString) log = read_log(runner);
   if (result->status == RUN_FAIL)
      g_string_append(result->message, log->str);
   else
      print(stderr, "%s", log->str);
   if (!reply)
      close(runner->child.log);
}

static int
compare_names(const void *a, const void *b, void *data)
{
   return strcmp(a, b);
}

void
runner_reset(struct runner *runner)
{
   if (runner->rewrites) {
      g_tree_unref(runner->rewrites);
      run_result_finish(&runner->result);
   }
   runner->rewrites = g_tree_new_full(compare_names, NULL, g_free, NULL);
   run_result_init(&runner->result);
}

bool
runner_finish(struct runner *runner)
{
   int status = 0;
   if (runner->child.pid) {
      status = child_wait(&runner->child);
      g_autoptr(GString) log = read_log(runner);
      print(stderr, "%s", log->str);
      close(runner->child.log);
   }
   if (status)
      complain("the process that ran %s did not end well", runner->driver);

   g_tree_unref(runner->rewrites);
   run_result_finish(&runner->result);
   g_strfreev(runner->environment);
   return status == 0;
}
