/* SPDX-License-Identifier: MIT */

/* Loads descriptors in a shader's first block, together with those that are loaded there anyway.
 *
 * The drivers sink each one into the branch that uses it, where the access has to wait for it. That
 * saves registers in a large shader, but is a tenth of the latency of a small one.
 *
 * Only checked descriptors move. They can be read anywhere, and never change.
 */

#include "slice.h"

/* Shaders of up to this many values have that many SGPRs to spare. Larger ones gain too little. */
#define MAX_VALUES 600
#define MAX_SGPRS  24

/* A descriptor that is needed less often than this is not worth its load. */
#define MIN_FREQUENCY 0.5f
/* The first block must take this long to hide enough of the wait. */
#define MIN_CYCLES_AHEAD 10

/* Otherwise the wait would only move. */
static bool
can_hide_wait(nir_block *block)
{
   unsigned cycles = 0;
   nir_foreach_instr(instr, block) {
      cycles += ml_memory_latency(instr) + (instr->type == nir_instr_type_alu);
      if (cycles >= MIN_CYCLES_AHEAD)
         return true;
   }
   return false;
}

static bool
is_small(nir_function_impl *impl)
{
   unsigned values = 0;
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_load_const && ++values > MAX_VALUES)
            return false;
      }
   }
   return true;
}

/* The descriptor belongs to the pass that its accesses belong to; that of an image is the longer.
 */
static bool
is_enabled(const struct memlift_context *ctx, const nir_def *descriptor)
{
   return !(ctx->options &
            (descriptor->num_components > 4 ? MEMLIFT_NO_IMAGES : MEMLIFT_NO_BUFFERS));
}

static bool
is_candidate(const struct memlift_context *ctx, nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic && ml_is_checked_descriptor(instr) &&
          is_enabled(ctx, nir_instr_def(instr));
}

static bool
is_from_earlier_block(nir_src *src, void *block)
{
   return nir_def_block(src->ssa) != block || nir_src_is_const(*src);
}

/* Whether the block would start by waiting for a scalar load, with or without its descriptors. */
static bool
waits_anyway(const struct memlift_context *ctx, nir_block *block)
{
   nir_foreach_instr(instr, block) {
      const unsigned latency = ml_memory_latency(instr);
      if (latency == ML_VMEM_LATENCY)
         return false;
      if (latency >= ML_CACHED_SMEM_LATENCY && !is_candidate(ctx, instr) &&
          nir_foreach_src(instr, is_from_earlier_block, block))
         return true;
   }
   return false;
}

/* The load runs more often than it did, and may start a clause. */
static bool
pay(struct ml_loads *loads, nir_block *block)
{
   const float cycles =
      (2 - ml_block_frequency(block)) * (float)ml_issue_cycles(&loads->ctx->target);
   return ml_budget_spend(&loads->budget, (struct ml_cycles){.salu = cycles});
}

bool
ml_hoist_descriptors(struct ml_loads *loads)
{
   nir_block *entry = nir_start_block(loads->impl);
   if (entry == nir_impl_last_block(loads->impl) || !can_hide_wait(entry) || !is_small(loads->impl))
      return false;

   unsigned sgprs = 0;
   nir_foreach_block(block, loads->impl) {
      if (block == entry || ml_loop_of(block) || ml_block_frequency(block) < MIN_FREQUENCY ||
          waits_anyway(loads->ctx, block))
         continue;

      nir_foreach_instr_safe(instr, block) {
         nir_def *def = nir_instr_def(instr);
         if (!is_candidate(loads->ctx, instr) || sgprs + def->num_components > MAX_SGPRS)
            continue;

         ml_loads_measure(loads);
         struct ml_slice slice = {loads->ctx, entry};
         if (!nir_foreach_src(instr, ml_slice_add, &slice) || !pay(loads, block))
            continue;

         const struct ml_site site = {def->num_components > 4 ? "images" : "buffers", "descriptor",
                                      instr};
         ml_applied(loads->ctx, site, "a descriptor is loaded at the start of the shader");
         ml_slice_move(&slice);
         ml_slice_move_instr(&slice, instr);
         sgprs += def->num_components;
      }
   }
   return sgprs;
}
