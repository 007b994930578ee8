/* SPDX-License-Identifier: MIT */

/* A parsed and checked script. docs/scripts.md gives the syntax. */

#ifndef RUN_SCRIPT_H
#define RUN_SCRIPT_H

#include "values.h"

#define SCRIPT_MAX_PUSH_SIZE 256

enum probe_comparison {
   COMPARE_EQUAL,
   COMPARE_NOT_EQUAL,
   COMPARE_LESS,
   COMPARE_LESS_EQUAL,
   COMPARE_GREATER,
   COMPARE_GREATER_EQUAL,
   COMPARE_CLOSE,
};

extern const char *const comparison_names[];

struct tolerance {
   double value[4];
   bool percent;
};

struct command {
   enum {
      COMMAND_WRITE,
      COMMAND_PUSH,
      COMMAND_DISPATCH,
      COMMAND_PROBE,
      COMMAND_CHECKSUM,
   } op;
   unsigned line;

   const struct resource *resource;
   struct values values;

   enum probe_comparison comparison;
   struct tolerance tolerance;

   /* A size of 0 reaches to the end of the resource. */
   struct {
      uint64_t offset, size;
      uint32_t expected;
   } checksum;

   uint32_t groups[3];
   const char *entry_point;
};

enum shader_form {
   SHADER_NONE,
   SHADER_GLSL,
   SHADER_ASSEMBLY,
   SHADER_BINARY,
   SHADER_FILE,
};

struct script {
   enum shader_form shader_form;
   /* Source text, SPIR-V words or a file name. */
   GString *shader;
   /* The line of the shader section's header. */
   unsigned shader_line;

   /* Names of features and extensions. */
   GPtrArray *requirements;
   uint32_t vulkan_version;
   uint32_t subgroup_size;

   /* Of struct resource, in the order of their bindings. */
   GPtrArray *resources;
   GArray *commands;
   uint32_t push_size;

   GTree *resource_tree;
   GStringChunk *strings;
};

/* The text has Unix line ends. An error reads "NAME:LINE: error: CAUSE". */
struct script *
script_parse(const char *name, const char *text, GError **error);

void
script_free(struct script *script);

#endif
