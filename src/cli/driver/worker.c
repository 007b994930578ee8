/* SPDX-License-Identifier: MIT */

/* The worker process: opens a driver on the no-op shim once, then compiles job after job.
 *
 * Everything that reads a shader runs here, so that a crash, a hang or a flood of memory costs one
 * job. Standard input is the socket to the command, and stderr is a file in memory.
 */

#include "driver/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

#include "commands.h"
#include "driver/radeonsi.h"
#include "driver/radv.h"
#include "driver/remarks.h"
#include "error.h"
#include "memlift/remarks.h"

#define MAX_MEMORY    (4096 * MIB)
#define MAX_LOG_SIZE  (256 * MIB)
#define MAX_LOG_SHOWN ((size_t)16 << 10)

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
#define SANITIZED false
#endif

static struct task *current_task;

/* CLOCK_PROCESS_CPUTIME_ID would count in whole ticks after the preprocessor's timer has run. */
static int64_t
cpu_time_ns(void)
{
   struct rusage usage;
   struct timeval sum;
   getrusage(RUSAGE_SELF, &usage);
   timeradd(&usage.ru_utime, &usage.ru_stime, &sum);
   return (sum.tv_sec * (int64_t)G_USEC_PER_SEC + sum.tv_usec) * 1000;
}

struct task *
worker_task(void)
{
   return current_task;
}

const char *
task_name(const struct task *task)
{
   return g_array_index(task->inputs, struct input, 0).name;
}

void
task_start_clock(struct task *task)
{
   task->wall_ns -= g_get_monotonic_time() * 1000;
   task->cpu_ns -= cpu_time_ns();
}

void
task_stop_clock(struct task *task)
{
   task->wall_ns += g_get_monotonic_time() * 1000;
   task->cpu_ns += cpu_time_ns();
}

char *
worker_read_log(int log)
{
   lseek(log, 0, SEEK_SET);
   g_autoptr(GBytes) bytes = file_read_fd(log, MAX_LOG_SIZE, NULL);
   if (ftruncate(log, 0) || !bytes)
      return g_strdup("(the driver's messages could not be read)");

   size_t size;
   const char *data = g_bytes_get_data(bytes, &size);
   return g_strndup(size ? data : "", size);
}

char *
worker_plain_log(const char *log)
{
   g_autofree char *copy = g_strdup(log);
   GString *plain = g_string_new(NULL);
   for (char *rest = copy, *line; (line = text_next_line(&rest));) {
      if (!g_str_has_prefix(line, MEMLIFT_REMARK_PREFIX "\t"))
         g_string_append_printf(plain, "%s\n", line);
   }

   /* A failed validation prints the whole shader, with the cause at the top or at the bottom. */
   if (plain->len > MAX_LOG_SHOWN && !g_getenv("MEMLIFT_FULL_LOG")) {
      g_string_erase(plain, MAX_LOG_SHOWN / 2, (gssize)(plain->len - MAX_LOG_SHOWN));
      g_string_insert(plain, MAX_LOG_SHOWN / 2, "\n[... set MEMLIFT_FULL_LOG=1 to see all ...]\n");
   }
   return g_strstrip(g_string_free(plain, false));
}

static void
send_reply(const json_t *reply)
{
   g_autofree char *text = json_dumps(reply, JSON_COMPACT);
   if (!text || dprintf(STDIN_FILENO, "%s\n", text) < 0)
      _exit(STATUS_FAILED);
}

void
task_blame_crash(struct task *task, const char *message)
{
   g_autofree char *error = g_strdup_printf("%s: error: %s", task_name(task), message);
   g_autoptr(json_t) reply = json_pack("{so sb}", "error", text_json(error), WORKER_LEAVING, true);
   g_autofree char *text = json_dumps(reply, JSON_COMPACT);
   g_free(task->last_words);
   task->last_words = g_strconcat(text, "\n", NULL);
}

G_GNUC_NORETURN static void
say_last_words(void)
{
   TEMP_FAILURE_RETRY(
      write(STDIN_FILENO, current_task->last_words, strlen(current_task->last_words)));
   _exit(STATUS_FAILED);
}

void
worker_give_up(const char *message)
{
   task_blame_crash(current_task, message);
   say_last_words();
}

static void
input_clear(void *data)
{
   struct input *input = data;
   g_free(input->name);
   g_bytes_unref(input->bytes);
}

static bool
read_inputs(GArray *inputs, const char *request, GError **error)
{
   g_auto(GStrv) fields = g_strsplit(request, "\t", 0);
   for (char **field = fields; field[0] && field[1]; field += 2) {
      g_autofree char *path = g_strcompress(field[1]);
      const struct input input = {g_strcompress(field[0]), file_read(path, MAX_SHADER_SIZE, error)};
      g_array_append_val(inputs, input);
      if (!input.bytes) {
         g_prefix_error(error, "%s: error: ", input.name);
         return false;
      }
   }
   return true;
}

static json_t *
make_reply(struct task *task, const GError *error)
{
   g_autofree char *log = worker_read_log(STDERR_FILENO);
   json_t *reply = json_object();
   if (!error) {
      json_object_set_new(reply, "driver_ns", json_integer(task->cpu_ns));
      json_object_set_new(reply, "driver_wall_ns", json_integer(task->wall_ns));
      json_object_set(reply, "executables", task->executables);
      if (task->emit & EMIT_REMARKS)
         json_object_set_new(reply, "remarks", remarks_parse(log, task->sources));
   }

   g_autofree char *plain = worker_plain_log(log);
   if (error) {
      g_autofree char *message = g_strjoin("\n", error->message, *plain ? plain : NULL, NULL);
      json_object_set_new(reply, "error", text_json(message));
   } else {
      g_string_append(task->warnings, plain);
   }
   if (task->warnings->len)
      json_object_set_new(reply, "warnings", text_json(g_strchomp(task->warnings->str)));
   return reply;
}

static void
serve(const struct options *options, unsigned emit, const char *request)
{
   g_autoptr(GArray) inputs = g_array_new(false, false, sizeof(struct input));
   g_array_set_clear_func(inputs, input_clear);
   g_autoptr(GString) warnings = g_string_new(NULL);
   g_autoptr(json_t) executables = json_array();
   struct task task = {options, emit, inputs, sources_new(), warnings, executables};
   current_task = &task;
   errno = 0;

   g_autoptr(GError) error = NULL;
   if (read_inputs(inputs, request, &error))
      (options->driver == DRIVER_RADV ? radv_compile : radeonsi_compile)(&task, &error);

   g_autoptr(json_t) reply = make_reply(&task, error);
   send_reply(reply);
   current_task = NULL;
   sources_free(task.sources);
   g_free(task.last_words);
}

static void
on_fatal_signal(int number)
{
   if (current_task && current_task->last_words)
      say_last_words();
   /* Compilers seldom check malloc(), so running out of memory looks like any other crash. */
   if (errno == ENOMEM)
      _exit(WORKER_OUT_OF_MEMORY);
   raise(number);
}

static void
lower_limit(int resource, rlim_t value)
{
   struct rlimit limit;
   getrlimit(resource, &limit);
   limit.rlim_cur = MIN(limit.rlim_cur, value);
   setrlimit(resource, &limit);
}

/* `memlift worker EMIT COMMAND ARGUMENT...` */
int
worker_main(int argc, char **argv)
{
   if (argc < 3)
      die(STATUS_USAGE, "worker is for memlift's own use");
   prctl(PR_SET_PDEATHSIG, SIGKILL);
   /* AddressSanitizer's shadow memory is far beyond any limit. */
   if (!SANITIZED)
      lower_limit(RLIMIT_DATA, MAX_MEMORY);
   const struct sigaction once = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND};
   sigaction(SIGSEGV, &once, NULL);
   sigaction(SIGABRT, &once, NULL);
   sigaction(SIGFPE, &once, NULL);
   sigaction(SIGTRAP, &once, NULL);

   static struct options options;
   options_parse(&options, argc - 2, argv + 2);
   const unsigned emit = strtoul(argv[1], NULL, 10);

   char *request = NULL;
   size_t capacity = 0;
   for (ssize_t length; (length = getline(&request, &capacity, stdin)) > 0;) {
      request[length - 1] = '\0';
      serve(&options, emit, request);
   }
   free(request);

   /* Taking the driver down would only keep the user waiting. But leaks are found at exit. */
   (SANITIZED ? exit : _exit)(STATUS_OK);
}
