/* SPDX-License-Identifier: MIT */

/* Parses and checks the options of compile and compare. */

#include "options.h"

#include <math.h>
#include <string.h>

#include "args.h"
#include "error.h"

/* The largest shader of ten surveyed applications takes under two seconds. */
#define DEFAULT_TIMEOUT_SECONDS 60
/* Enough for plain GLSL of the largest size. */
#define PREPROCESS_SECONDS 3
#define DEFAULT_TOP        10
#define MAX_JOBS           1024

const char *const driver_names[] = {"radv", "radeonsi", NULL};

enum {
   ARG_GPU,
   ARG_DRIVER,
   ARG_STAGE,
   ARG_ENTRY,
   ARG_DEFINE,
   ARG_INCLUDE,
   ARG_TARGET_ENV,
   ARG_AUTO_BIND,
   ARG_AUTO_MAP,
   ARG_SPEC,
   ARG_LINK,
   ARG_WAVE_SIZE,
   ARG_ROBUSTNESS,
   ARG_SPARSE,
   ARG_FORMAT,
   ARG_OUTPUT,
   ARG_QUIET,
   ARG_JOBS,
   ARG_TIMEOUT,
   ARG_STOCK,
   ARG_EMIT,
   ARG_DIFF,
   ARG_HTML,
   ARG_TOP,
   ARG_RANK_BY,
   ARG_THRESHOLD,
};

static const struct arg common_args[] = {
   {"gpu", 0, "NAME", "See `memlift gpus` (default " DEFAULT_GPU ")", ARG_GPU},
   {"driver", 0, "NAME", "radv (default) or radeonsi", ARG_DRIVER},
   {"-fshader-stage", 0, "STAGE", "The stage, where the file name does not give it", ARG_STAGE},
   {"entry", 'e', "NAME", "The entry point", ARG_ENTRY},
   {"-fentry-point", 0, "NAME", "The same", ARG_ENTRY},
   {NULL, 'D', "NAME[=VALUE]", "Define a macro", ARG_DEFINE},
   {NULL, 'I', "FOLDER", "Look there for #include files", ARG_INCLUDE},
   {"target-env", 0, "ENV", "vulkan1.0 to vulkan1.4 (default vulkan1.3), or opengl",
    ARG_TARGET_ENV},
   {"-fauto-bind-uniforms", 0, NULL, "Give a binding to resources that have none", ARG_AUTO_BIND},
   {"-fauto-map-locations", 0, NULL, "Give a location to inputs and outputs", ARG_AUTO_MAP},
   {"spec", 0, "ID=VALUE", "Set a specialization constant, by id or name", ARG_SPEC},
   {"link", 0, NULL, "Compile all the files as one pipeline", ARG_LINK},
   {"wave-size", 0, "32|64", "Lanes in a wave (default: the driver's choice)", ARG_WAVE_SIZE},
   {"robustness", 0, "none|1|2", "Robust buffer and image access (default none)", ARG_ROBUSTNESS},
   {"sparse", 0, NULL, "Enable sparse residency in the device", ARG_SPARSE},
   {"format", 0, "FORMAT", "text (default), json or csv", ARG_FORMAT},
   {"output", 'o', "FILE", "Write there, if every shader compiles", ARG_OUTPUT},
   {"quiet", 'q', NULL, "Print only errors", ARG_QUIET},
   {"jobs", 'j', "N", "Compile N shaders at once (default: all cores)", ARG_JOBS},
   {"timeout", 0, "SECONDS",
    "Give up on a shader after this long (default " G_STRINGIFY(DEFAULT_TIMEOUT_SECONDS) ")",
    ARG_TIMEOUT},
   {0},
};

static const struct arg compile_args[] = {
   {"emit", 0, "WHAT,...", "summary (default), stats, remarks, nir, isa, annotated", ARG_EMIT},
   {"stock", 0, NULL, "Turn memlift's passes off", ARG_STOCK},
   {0},
};

static const struct arg compare_args[] = {
   {"threshold", 0, "[STAT=]PERCENT", "Exit 3 if a shader gets worse by more", ARG_THRESHOLD},
   {"diff", 0, NULL, "Show how the ISA changed (default for one shader)", ARG_DIFF},
   {"html", 0, "FILE", "Also write a report for a browser", ARG_HTML},
   {"top", 0, "N", "List the N best and worst shaders (default " G_STRINGIFY(DEFAULT_TOP) ")",
    ARG_TOP},
   {"rank-by", 0, "STAT", "What best and worst go by (default Latency)", ARG_RANK_BY},
   {0},
};

static void
append(char ***list, const char *item)
{
   const unsigned length = *list ? g_strv_length(*list) : 0;
   *list = g_renew(char *, *list, length + 2);
   (*list)[length] = g_strdup(item);
   (*list)[length + 1] = NULL;
}

static enum stage
parse_stage(const char *value)
{
   const enum stage stage = stage_from_word(value);
   if (stage)
      return stage;

   char valid[STAGE_COUNT * 8] = "";
   for (enum stage each = STAGE_VERTEX; each < STAGE_COUNT; each++) {
      g_strlcat(valid, " ", sizeof(valid));
      g_strlcat(valid, stages[each].extension, sizeof(valid));
   }
   die(STATUS_USAGE, "unknown shader stage '%s'; the valid ones are:%s", value, valid);
}

static enum stat_id
parse_stat(const char *name)
{
   const enum stat_id stat = stat_find(name);
   if (stat != STAT_COUNT && stat != STAT_HASH)
      return stat;

   GString *valid = g_string_new(NULL);
   for (enum stat_id each = 0; each < STAT_COUNT; each++) {
      if (each != STAT_HASH)
         g_string_append_printf(valid, " %s", stat_infos[each].short_name);
   }
   die(STATUS_USAGE, "unknown statistic '%s'; the valid ones are:%s", name, valid->str);
}

static void
parse_threshold(struct options *options, const char *value)
{
   const char *equals = strchr(value, '=');
   const char *number = equals ? equals + 1 : value;
   char *end;
   const double percent = g_ascii_strtod(number, &end);
   if (end == number || (*end && strcmp(end, "%") != 0) || !isfinite(percent) || percent < 0)
      die(STATUS_USAGE, "--threshold takes a percentage such as 3 or VGPRs=0, not '%s'", value);

   if (equals) {
      g_autofree char *name = g_strndup(value, equals - value);
      options->thresholds[parse_stat(name)] = percent;
   } else {
      options->thresholds[STAT_LATENCY] = options->thresholds[STAT_INVERSE_THROUGHPUT] = percent;
   }
}

static void
parse_emit(struct options *options, const struct arg *arg, const char *value)
{
   static const char *const words[] = {"summary", "stats",     "remarks", "nir",
                                       "isa",     "annotated", NULL};
   g_auto(GStrv) list = g_strsplit(*value ? value : ",", ",", 0);
   for (char **word = list; *word; word++)
      options->emit |= 1 << args_choice(arg, *word, words);
}

static void
parse_target_env(struct options *options, const struct arg *arg, const char *value)
{
   static const char *const words[] = {"vulkan1.0", "vulkan1.1", "vulkan1.2",
                                       "vulkan1.3", "vulkan1.4", "vulkan",
                                       "opengl",    "opengl4.5", NULL};
   const int index = args_choice(arg, value, words);
   if (g_str_has_prefix(value, "opengl"))
      options->driver = DRIVER_RADEONSI;
   else
      options->module.glsl.vulkan_version =
         VK_MAKE_API_VERSION(0, 1, strchr(value, '.') ? index : 0, 0);
}

static void
check_syntax(const char *option, const char *value, const char *pattern, const char *expected)
{
   if (!g_regex_match_simple(pattern, value, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
      die(STATUS_USAGE, "%s takes %s, not '%s'", option, expected, value);
}

static void
handle_source_arg(struct options *options, const struct arg *arg, const char *value)
{
   struct glsl_options *glsl = &options->module.glsl;
   switch (arg->id) {
   case ARG_STAGE:
      options->module.reflect.stage = parse_stage(value);
      break;
   case ARG_ENTRY:
      check_syntax("--entry", value, "^.+$", "the name of a function");
      glsl->entry = options->module.reflect.entry = value;
      break;
   case ARG_DEFINE:
      check_syntax("-D", value, "^[A-Za-z_]\\w*(\\([\\w, ]*\\))?(=.*)?$", "NAME or NAME=VALUE");
      append(&glsl->defines, value);
      break;
   case ARG_INCLUDE:
      append(&glsl->include_dirs, value);
      break;
   case ARG_TARGET_ENV:
      parse_target_env(options, arg, value);
      break;
   case ARG_AUTO_BIND:
      glsl->auto_bind_uniforms = true;
      break;
   case ARG_AUTO_MAP:
      glsl->auto_map_locations = true;
      break;
   case ARG_SPEC:
      check_syntax("--spec", value, "^[^=]+=.+$", "ID=VALUE or NAME=VALUE");
      append(&options->module.reflect.constants, value);
      break;
   default:
      g_assert_not_reached();
   }
}

static void
handle_arg(const struct arg *arg, const char *value, void *data)
{
   struct options *options = data;
   switch (arg->id) {
   case ARG_GPU:
      options->gpu = gpu_find(value);
      break;
   case ARG_DRIVER:
      options->driver = args_choice(arg, value, driver_names);
      break;
   case ARG_LINK:
      options->link = true;
      break;
   case ARG_WAVE_SIZE:
      options->wave_size = 32 << args_choice(arg, value, (const char *[]){"32", "64", NULL});
      break;
   case ARG_ROBUSTNESS:
      options->robustness = args_choice(arg, value, (const char *[]){"none", "1", "2", NULL});
      break;
   case ARG_SPARSE:
      options->sparse = true;
      break;
   case ARG_FORMAT:
      options->format = args_choice(arg, value, (const char *[]){"text", "json", "csv", NULL});
      break;
   case ARG_OUTPUT:
      options->output = strcmp(value, "-") ? value : NULL;
      break;
   case ARG_QUIET:
      options->quiet = true;
      break;
   case ARG_JOBS:
      options->jobs = args_number(arg, value, 1, MAX_JOBS);
      break;
   case ARG_TIMEOUT:
      options->timeout_seconds = args_number(arg, value, 1, G_MAXINT / 1000);
      break;
   case ARG_STOCK:
      options->stock = true;
      break;
   case ARG_EMIT:
      parse_emit(options, arg, value);
      break;
   case ARG_DIFF:
      options->diff = true;
      break;
   case ARG_HTML:
      options->html = value;
      break;
   case ARG_TOP:
      options->top = args_number(arg, value, 0, G_MAXINT);
      break;
   case ARG_RANK_BY:
      options->rank_by = parse_stat(value);
      break;
   case ARG_THRESHOLD:
      parse_threshold(options, value);
      break;
   default:
      handle_source_arg(options, arg, value);
   }
}

static void
check_combination(const struct options *options)
{
   if (!*options->inputs)
      die(STATUS_USAGE, "%s needs a file or a folder; --help says more", options->argv[0]);
   if (options->wave_size == 32 && options->gpu.level < GFX10)
      die(STATUS_USAGE, "%s has only waves of 64 lanes", options->gpu.name);
   if (options->format == FORMAT_CSV && (options->emit & ~(EMIT_SUMMARY | EMIT_STATS)))
      die(STATUS_USAGE, "CSV holds only statistics; use --format text or json for the rest");
   if (options->driver != DRIVER_RADEONSI)
      return;

   if (options->emit & EMIT_ANNOTATED)
      die(STATUS_USAGE, "radeonsi keeps no source lines; use --emit isa");
   if (options->module.reflect.constants || options->module.glsl.entry || options->sparse)
      die(STATUS_USAGE, "--spec, --entry and --sparse are for Vulkan, not for radeonsi");
}

void
options_parse(struct options *options, int argc, char **argv)
{
   *options = (struct options){
      .argv = g_strdupv(argv),
      .gpu = gpu_find(DEFAULT_GPU),
      .module.glsl.preprocess_seconds = PREPROCESS_SECONDS,
      .jobs = g_get_num_processors(),
      .timeout_seconds = DEFAULT_TIMEOUT_SECONDS,
      .top = DEFAULT_TOP,
      .rank_by = STAT_COUNT,
   };
   for (enum stat_id stat = 0; stat < STAT_COUNT; stat++)
      options->thresholds[stat] = -1;

   const bool compare = !strcmp(argv[0], "compare");
   const struct arg_parser parser = {
      .usage = compare ? "compare [OPTION...] FILE-OR-FOLDER...\n"
                         "       memlift compare [OPTION...] BEFORE.csv AFTER.csv"
                       : "compile [OPTION...] FILE-OR-FOLDER...",
      .about = compare
                  ? "Compiles shaders with memlift's passes off and on, and reports the change."
                  : "Compiles GLSL, SPIR-V or SPIR-V assembly with the real driver. The file - "
                    "is standard input.",
      .tables = {compare ? compare_args : compile_args, common_args},
      .handle = handle_arg,
   };
   options->inputs = args_parse(&parser, argc, argv, options);
   if (!compare && !options->emit)
      options->emit = EMIT_SUMMARY;
   check_combination(options);
}

void
options_clear(struct options *options)
{
   g_strfreev(options->argv);
   g_strfreev(options->module.glsl.defines);
   g_strfreev(options->module.glsl.include_dirs);
   g_strfreev(options->module.reflect.constants);
}
