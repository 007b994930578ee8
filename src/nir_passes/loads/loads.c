/* SPDX-License-Identifier: MIT */

/* The `buffers` and `images` passes. They are one pass over both kinds of access, because a buffer
 * load and a texture fetch can wait together, and because they spend the same registers.
 *
 * First go the accesses that are not needed: repeated loads, overwritten stores and loads that a
 * loop does not change, and one of the two that the sides of an if make. Then the loads that remain
 * are issued together, and last those of loops are issued ahead of their iteration. Each file says
 * why its step is legal.
 *
 * Runs after the last nir_opt_sink and nir_opt_move, which would put loads back beside their uses.
 * By then descriptors are lowered, so resources must have been tagged before.
 */

#include "loads.h"

/* Loads of one block that fit in this many registers, ACO always finds room to overlap. */
#define DWORDS_LEFT_TO_ACO 16

void
ml_loads_analyze(struct ml_loads *loads)
{
   if (!loads->clobbers)
      loads->clobbers = ml_clobbers_create(loads->mem_ctx, loads->impl);
}

void
ml_loads_find_divergence(struct ml_loads *loads)
{
   ml_loads_analyze(loads);
   if (!loads->knows_divergence)
      ml_analyze_divergence(loads->impl);
   loads->knows_divergence = true;
}

void
ml_loads_measure(struct ml_loads *loads)
{
   ml_loads_find_divergence(loads);
   if (!loads->measured)
      ml_budget_measure(&loads->budget, loads->mem_ctx, &loads->ctx->target, loads->impl);
   loads->measured = true;
}

void
ml_loads_invalidate(struct ml_loads *loads)
{
   nir_progress(true, loads->impl, nir_metadata_none);
   ralloc_free(loads->clobbers);
   loads->clobbers = NULL;
   loads->knows_divergence = loads->measured = false;
}

/* After a step that has moved instructions. Returns true, for that step. */
static bool
merge_copies(struct ml_loads *loads)
{
   ml_loads_invalidate(loads);
   nir_opt_cse(loads->impl->function->shader);
   return true;
}

/* After one that has replaced some. What is dead goes first, or its copies would revive it. */
static bool
clean_up(struct ml_loads *loads)
{
   ml_loads_invalidate(loads);
   nir_opt_dce(loads->impl->function->shader);
   return merge_copies(loads);
}

/* Enough to tell which steps are worth their analyses. */
struct census {
   /* Loads of memory that may change, and loads of any kind in loops. */
   unsigned writable, in_loops;
   /* Some block has two stores. */
   bool stores_twice, store_in_block;
   unsigned slow_in_loops;

   /* Slow loads, and whether something that ACO does not move them across lies between two. */
   unsigned slow, slow_dwords;
   bool separated, fence_since_load;
};

static void
count_access(struct census *census, const struct ml_access *access, bool in_loop)
{
   if (access->writes) {
      census->stores_twice |= census->store_in_block;
      census->store_in_block = census->fence_since_load = true;
      return;
   }

   census->writable += !(access->qualifiers & ACCESS_CAN_REORDER) && access->space != ML_CONSTANT;
   census->in_loops += in_loop;
   if (ml_is_slow(access->instr)) {
      census->separated |= census->slow && census->fence_since_load;
      census->fence_since_load = false;
      census->slow++;
      census->slow_dwords += nir_instr_def(access->instr)->num_components;
      census->slow_in_loops += in_loop;
   }
}

static struct census
take_census(nir_function_impl *impl)
{
   struct census census = {0};
   nir_foreach_block(block, impl) {
      const bool in_loop = ml_loop_of(block);
      census.fence_since_load = true;
      census.store_in_block = false;
      nir_foreach_instr(instr, block) {
         struct ml_access access;
         if (ml_access_of(instr, &access))
            count_access(&census, &access, in_loop);
         else if (instr->type == nir_instr_type_intrinsic)
            census.fence_since_load |=
               nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_barrier;
      }
   }
   return census;
}

static bool
remove_accesses(struct ml_loads *loads, const struct census *census, bool apply)
{
   bool progress = census->writable > 1 && ml_merge_repeated_loads(loads, apply);
   progress |= census->in_loops && ml_hoist_invariant_loads(loads, apply);
   return (census->stores_twice && ml_remove_dead_stores(loads, apply)) || progress;
}

/* Buffer accesses take the pointer form only if there is something to gain. */
static bool
remove_needless_accesses(struct ml_loads *loads, const struct census *census)
{
   nir_shader *shader = loads->impl->function->shader;
   ml_loads_analyze(loads);

   /* Where nothing would change, this only gives the reasons. */
   if (!remove_accesses(loads, census, false))
      return loads->ctx->remark && remove_accesses(loads, census, true);

   const bool raised =
      !(loads->ctx->options & MEMLIFT_NO_BUFFERS) && memlift_nir_raise_buffers(shader);
   if (raised)
      ml_loads_invalidate(loads);

   ml_loads_analyze(loads);
   const bool progress = remove_accesses(loads, census, true);
   if (raised)
      memlift_nir_lower_buffers(shader);

   /* The cost model does not see through pointers, so what it made of them is no yardstick. */
   loads->budget.allowed_cost = 0;
   ml_loads_invalidate(loads);
   return progress && clean_up(loads);
}

bool
memlift_nir_opt_memory(nir_shader *shader, const struct memlift_context *ctx)
{
   /* Ray tracing stages are parts of a larger program. */
   if (!exec_list_is_singular(&shader->functions) || mesa_shader_stage_is_rt(shader->info.stage))
      return false;

   nir_function_impl *impl = nir_shader_get_entrypoint(shader);
   const struct census census = take_census(impl);
   struct ml_loads loads = {.ctx = ctx, .impl = impl, .mem_ctx = ralloc_context(NULL)};
   bool progress = false;

   if (census.writable > 1 || census.in_loops || census.stores_twice)
      progress |= remove_needless_accesses(&loads, &census);
   if (census.separated)
      progress |= ml_merge_sides(&loads) && clean_up(&loads);
   if (census.separated || census.slow_dwords > DWORDS_LEFT_TO_ACO)
      progress |= ml_batch_loads(&loads) && merge_copies(&loads);
   if (census.slow_in_loops && !(ctx->options & MEMLIFT_NO_PREFETCH))
      progress |= ml_prefetch_loads(&loads) && clean_up(&loads);

   progress |= ml_hoist_descriptors(&loads) && merge_copies(&loads);

   ralloc_free(loads.mem_ctx);
   return nir_progress(progress, impl, nir_metadata_none);
}
