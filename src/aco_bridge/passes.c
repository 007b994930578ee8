/* SPDX-License-Identifier: MIT */

/* Which passes run at each point of the drivers' pipelines, and on which shaders. */

#include <stdio.h>

#include "memlift/aco_bridge.h"
#include "memlift/passes.h"
#include "nir.h"
#include "target.h"

/* Fills in the context, and returns whether any pass is to see the shader. */
static bool
begin(struct memlift_context *ctx, const nir_shader *shader, const struct memlift_driver *driver)
{
   const uint32_t options = memlift_options_from_env();

   /* The drivers' own shaders sit behind barriers that are weaker than the APIs'. */
   if (!driver->enabled || shader->info.internal || (options & MEMLIFT_OFF) == MEMLIFT_OFF)
      return false;

   *ctx = (struct memlift_context){
      .target = ml_target_for(shader, driver),
      .options = options,
      .remark = options & MEMLIFT_REMARKS ? memlift_print_remark : NULL,
      .remark_data = stderr,
   };
   return true;
}

bool
memlift_before_indirect_derefs(nir_shader *shader, const struct memlift_driver *driver)
{
   struct memlift_context ctx;
   if (!begin(&ctx, shader, driver))
      return false;

   bool progress = false;
   if (!(ctx.options & MEMLIFT_NO_ARRAYS))
      NIR_PASS(progress, shader, memlift_nir_place_arrays, &ctx);
   return progress;
}

bool
memlift_before_vectorize(nir_shader *shader, const struct memlift_driver *driver)
{
   struct memlift_context ctx;
   if (!begin(&ctx, shader, driver))
      return false;

   NIR_PASS(_, shader, memlift_nir_tag_resources, &ctx);

   bool progress = false;
   if (!(ctx.options & MEMLIFT_NO_ADDRESSES))
      NIR_PASS(progress, shader, memlift_nir_expose_offsets, &ctx);
   if (!(ctx.options & MEMLIFT_NO_SMEM))
      NIR_PASS(_, shader, memlift_nir_opt_scalar_loads, &ctx);
   if (!(ctx.options & MEMLIFT_NO_ADDRESSES))
      NIR_PASS(progress, shader, memlift_nir_split_addresses, &ctx);
   return progress;
}

/* Repeats those of the drivers' last passes that ACO depends on and that move no load. */
static void
prepare_for_aco(nir_shader *shader)
{
   NIR_PASS(_, shader, nir_opt_copy_prop);
   NIR_PASS(_, shader, nir_opt_dce);
}

bool
memlift_before_aco(nir_shader *shader, const struct memlift_driver *driver)
{
   struct memlift_context ctx;
   if (!begin(&ctx, shader, driver))
      return false;

   bool progress = false;
   if (!(ctx.options & MEMLIFT_NO_ADDRESSES)) {
      NIR_PASS(progress, shader, memlift_nir_step_products, &ctx);
      NIR_PASS(progress, shader, memlift_nir_opt_addresses, &ctx);
   }

   const uint32_t no_memory = MEMLIFT_NO_BUFFERS | MEMLIFT_NO_IMAGES;
   bool moved = false;
   if ((ctx.options & no_memory) != no_memory)
      NIR_PASS(moved, shader, memlift_nir_opt_memory, &ctx);
   if (moved)
      prepare_for_aco(shader);

   NIR_PASS(_, shader, memlift_nir_untag_resources);
   return progress || moved;
}

/* This runs whatever the settings are: a ray tracing shader takes in code from other stages. */
void
memlift_before_selection(nir_shader *shader)
{
   bool progress = false;
   NIR_PASS(progress, shader, memlift_nir_finish_indexing);
   if (progress) {
      NIR_PASS(_, shader, nir_opt_copy_prop);
      NIR_PASS(_, shader, nir_opt_dce);
   }
}
