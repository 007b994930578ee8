/* SPDX-License-Identifier: MIT */

/* A libFuzzer target for the command's own parsers; tools/fuzz-command builds and runs it.
 * The first byte of an input chooses the parser.
 */

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "compare/join.h"
#include "compare/reports.h"
#include "driver/annotate.h"
#include "driver/remarks.h"
#include "run/script.h"
#include "shader/gl_source.h"
#include "shader/shader_test.h"
#include "shader/spirv.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
fuzz_spirv(GBytes *bytes, struct sources *sources)
{
   const uint32_t *words = g_bytes_get_data(bytes, NULL);
   if (!spirv_is_binary(bytes) || *words != SpvMagicNumber || !spirv_validate("x", bytes, 0, NULL))
      return;
   struct reflection reflection;
   const struct reflect_options options = {.constants = (char *[]){"0=1", "1=-2", "N=0.5", NULL}};
   reflect("x", bytes, &options, &reflection, sources, NULL, NULL);
   reflection_clear(&reflection);
}

static void
write_reports(struct comparison *comparison)
{
   g_autofree char *json = NULL;
   size_t size;
   FILE *out = open_memstream(&json, &size);
   write_json_report(out, comparison);
   fclose(out);
   g_autoptr(json_t) parsed = json_loads(json, 0, NULL);
   g_assert(json_array_size(json_object_get(parsed, "shaders")) == comparison->pairs->len);

   g_autofree char *text = NULL;
   out = open_memstream(&text, &size);
   write_text_report(out, comparison);
   write_csv_report(out, comparison);
   write_html_report(out, comparison);
   fclose(out);
}

/* A form feed separates the two files. */
static void
fuzz_csv(const char *text)
{
   g_auto(GStrv) halves = g_strsplit(text, "\f", 2);
   if (g_strv_length(halves) < 2)
      return;

   int files[2];
   char paths[2][32];
   for (unsigned i = 0; i < 2; i++) {
      files[i] = memfd_create("csv", 0);
      dprintf(files[i], "%s", halves[i]);
      g_snprintf(paths[i], sizeof(paths[i]), "/proc/self/fd/%d", files[i]);
   }

   const struct options options = {.top = 3, .rank_by = STAT_COUNT};
   struct comparison comparison;
   comparison_init(&comparison, &options);
   g_autoptr(GError) error = NULL;
   if (join_files(&comparison, paths[BEFORE], paths[AFTER], &error)) {
      comparison_finish(&comparison);
      write_reports(&comparison);
   }
   comparison_clear(&comparison);
   close(files[0]);
   close(files[1]);
}

static void
fuzz_shader_test(const char *text)
{
   struct shader_test test;
   shader_test_init(&test);
   shader_test_parse(&test, "x", text, NULL);
   for (unsigned i = 0; i < test.sections->len; i++) {
      const struct glsl_source source = {
         "x", g_array_index(test.sections, struct shader_section, i).text};
      g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
      g_autofree char *expanded =
         gl_source_expand(&source, &(struct glsl_options){.defines = (char *[]){"A", NULL}}, paths);
      g_free(shader_test_with_version(&test, expanded));
   }
   shader_test_clear(&test);
}

/* Whatever a command writes or probes must lie within its resource. */
static void
fuzz_script(const char *text)
{
   struct script *script = script_parse("x", text, NULL);
   if (!script)
      return;

   for (unsigned i = 0; i < script->commands->len; i++) {
      const struct command *command = &g_array_index(script->commands, struct command, i);
      const struct values *values = &command->values;
      if (!values->count)
         continue;

      uint8_t bytes[sizeof(uint64_t)];
      scalar_store(values->type, bytes, values_get(values, values->count - 1).bits);
      const uint64_t end = values_offset(values, values->count - 1) + values->type.size;
      g_assert_cmpuint(end, <=, command->resource ? command->resource->size : script->push_size);
   }
   script_free(script);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   if (size < 2)
      return 0;
   g_autoptr(GBytes) bytes = g_bytes_new(data + 1, size - 1);
   g_autofree char *text = text_decode(bytes, NULL);
   g_assert(!text || g_utf8_validate(text, -1, NULL));

   struct sources *sources = sources_new();
   if (*data == 'b') {
      fuzz_spirv(bytes, sources);
   } else if (text && *data == 'c') {
      fuzz_csv(text);
   } else if (text && *data == 's') {
      fuzz_script(text);
   } else if (text && *data == 't') {
      /* Without slashes, a file that the input names is in the current folder. */
      fuzz_shader_test(g_strdelimit(text, "/", '_'));
   } else if (text && *data == 'r' && !strchr(text, '\\')) {
      json_decref(remarks_parse(g_strdelimit(text, "/", '_'), sources));
      g_auto(GStrv) pieces = g_strsplit(text, "@", 0);
      g_autofree char *listing = g_strjoinv("\n\t// ", pieces);
      g_free(annotate(listing, sources));
   }
   sources_free(sources);
   return 0;
}
