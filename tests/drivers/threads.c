/* SPDX-License-Identifier: MIT */

/* threads COUNT LIBRARY FILE.comp...: compiles on COUNT threads that share one device, and prints a
 * hash of each shader's machine code. LIBRARY is RADV's, or "radeonsi".
 */

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "driver/gl_context.h"
#include "driver/layout.h"
#include "driver/pipeline.h"

#define MAX_THREADS    16
#define MAX_STATISTICS 64

struct job {
   struct module *module;
   char *text;
   uint32_t hash;
};

static struct device device;
static struct job *jobs;
static int num_jobs, next_job;

/* radeonsi starts its compiler threads by this count, and only one on a small machine. */
__attribute__((visibility("default"))) int
sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
   CPU_ZERO_S(size, set);
   for (unsigned i = 0; i < MAX_THREADS; i++)
      CPU_SET_S(i, size, set);
   return 0;
}

static uint32_t
read_hash(VkPipeline pipeline)
{
   const VkPipelineExecutableInfoKHR executable = {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                   .pipeline = pipeline};
   VkPipelineExecutableStatisticKHR list[MAX_STATISTICS] = {0};
   uint32_t count = MAX_STATISTICS;
   for (uint32_t i = 0; i < count; i++)
      list[i].sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
   VK(&device, GetPipelineExecutableStatisticsKHR)(device.handle, &executable, &count, list);

   while (count && strcmp(list[count - 1].name, "Hash") != 0)
      count--;
   g_assert_true(count);
   return list[count - 1].value.u64;
}

static void
compile_with_radv(struct job *job)
{
   g_autoptr(GPtrArray) modules = g_ptr_array_new();
   g_ptr_array_add(modules, job->module);

   struct layout layout;
   g_assert_true(layout_create(&device, modules, &layout, NULL));
   const struct pipeline_options options = {VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
                                            layout.handle};
   VkPipeline pipeline;
   g_assert_true(pipeline_create(&device, modules, &options, &pipeline, NULL));
   job->hash = read_hash(pipeline);
   VK(&device, DestroyPipeline)(device.handle, pipeline, NULL);
   layout_destroy(&device, &layout);
}

/* The messages are the lines of the disassembly, and the statistics. */
static void
hash_message(GLenum source, GLenum type, GLuint id, GLenum severity, GLsizei length,
             const GLchar *message, const void *data)
{
   struct job *job = (void *)data;
   job->hash = job->hash * 33 + g_str_hash(message);
}

static void
compile_with_radeonsi(struct job *job)
{
   glDebugMessageCallback(hash_message, job);
   const GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, (const char **)&job->text);
   GLint linked = 0;
   glGetProgramiv(program, GL_LINK_STATUS, &linked);
   g_assert_true(linked);
}

static void *
work(void *unused)
{
   if (!device.handle) {
      g_assert_true(gl_context_open(PROFILE_CORE, false, NULL));
      glEnable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
      glDebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, NULL, GL_TRUE);
   }
   for (int i; (i = g_atomic_int_add(&next_job, 1)) < num_jobs;)
      (device.handle ? compile_with_radv : compile_with_radeonsi)(&jobs[i]);
   return NULL;
}

static void
load(struct job *job, const char *path)
{
   g_assert_true(g_file_get_contents(path, &job->text, NULL, NULL));
   if (device.handle) {
      g_autoptr(GBytes) bytes = g_bytes_new_static(job->text, strlen(job->text));
      job->module = module_load(path, bytes, &(struct module_options){0}, NULL, NULL, NULL);
      g_assert_nonnull(job->module);
   }
}

int
main(int argc, char **argv)
{
   g_assert_cmpint(argc, >, 3);
   const unsigned count = MIN(strtoul(argv[1], NULL, 10), MAX_THREADS);
   if (!g_str_equal(argv[2], "radeonsi"))
      g_assert_true(device_open(&device, &(struct device_options){argv[2]}, NULL));

   num_jobs = argc - 3;
   jobs = g_new0(struct job, num_jobs);
   for (int i = 0; i < num_jobs; i++)
      load(&jobs[i], argv[3 + i]);

   GThread *threads[MAX_THREADS];
   for (unsigned i = 0; i < count; i++)
      threads[i] = g_thread_new("compile", work, NULL);
   for (unsigned i = 0; i < count; i++)
      g_thread_join(threads[i]);

   for (int i = 0; i < num_jobs; i++)
      printf("%08x %s\n", jobs[i].hash, argv[3 + i]);
   return 0;
}
