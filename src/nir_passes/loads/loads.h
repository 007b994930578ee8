/* SPDX-License-Identifier: MIT */

/* What the rewrites of memlift_nir_opt_memory() share. */

#ifndef MEMLIFT_LOADS_H
#define MEMLIFT_LOADS_H

#include "../clobber.h"
#include "../obstacle.h"
#include "budget.h"

struct ml_loads {
   const struct memlift_context *ctx;
   nir_function_impl *impl;
   void *mem_ctx;

   struct ml_clobbers *clobbers;
   struct ml_budget budget;
   bool knows_divergence, measured;
};

/* Brings the clobbers up to date. */
void
ml_loads_analyze(struct ml_loads *loads);

/* The same for the clobbers and divergence. */
void
ml_loads_find_divergence(struct ml_loads *loads);

/* The same for both, and the budget. */
void
ml_loads_measure(struct ml_loads *loads);

/* Says that the function has changed. */
void
ml_loads_invalidate(struct ml_loads *loads);

/* Whether the pass that the access belongs to, `buffers` or `images`, is switched on. */
bool
ml_is_enabled(const struct memlift_context *ctx, const struct ml_access *access);

/* Where a remark about a rewrite of this access comes from. */
struct ml_site
ml_site_of(const struct ml_access *access, const char *rewrite);

/* Whether the instruction is a load that may be moved at all. Fills in its access if so. */
bool
ml_is_movable_load(const struct memlift_context *ctx, nir_instr *instr, struct ml_access *load);

/* Whether the instruction's result depends on its sources alone, wherever it is computed. */
bool
ml_is_pure(nir_instr *instr);

/* Whether a pure instruction or a movable load is harmless in lanes and iterations that would not
 * have run it, and with any values for its sources.
 */
bool
ml_can_speculate(const struct memlift_context *ctx, nir_instr *instr);

/* Whether the instruction's result comes from beyond the caches that are always warm. */
static inline bool
ml_is_slow(nir_instr *instr)
{
   return ml_memory_latency(instr) >= ML_SMEM_LATENCY;
}

/* Whether the instruction takes derivatives, and so needs the lanes beside its own. */
static inline bool
ml_needs_neighbours(nir_instr *instr)
{
   return instr->type == nir_instr_type_tex &&
          nir_tex_instr_has_implicit_derivative(nir_instr_as_tex(instr));
}

/* Whether the instruction is a constant or an argument, which takes no code. */
bool
ml_is_free(nir_instr *instr);

/* Whether it is that, or only renames values. */
bool
ml_is_copy(nir_instr *instr);

/* Whether an instruction's source is the descriptor of a buffer, an image or a sampler. */
bool
ml_is_descriptor_src(const nir_src *src);

/* Whether the instruction loads a descriptor that is valid everywhere. */
bool
ml_is_checked_descriptor(nir_instr *instr);

/* Call this for an instruction that is about to move. NIR marks a load as free to reorder when its
 * binding is never written, trusting that no other binding is the same memory. In a new place, that
 * would let later passes take it across stores that they did not reach before.
 */
void
ml_pin_load(const struct ml_loads *loads, nir_instr *instr);

/* Whether two intrinsics differ in their sources at most. */
static inline bool
ml_same_intrinsic(const nir_intrinsic_instr *a, const nir_intrinsic_instr *b)
{
   const size_t size =
      nir_intrinsic_infos[a->intrinsic].num_index_slots * sizeof(a->const_index[0]);
   return a->intrinsic == b->intrinsic && !memcmp(a->const_index, b->const_index, size);
}

/* The innermost loop around a block, or NULL. */
nir_loop *
ml_loop_of(nir_block *block);

/* Each of these returns whether it changed the function. Without `apply`, the first three only say
 * whether they would.
 */
bool
ml_merge_repeated_loads(struct ml_loads *loads, bool apply);

bool
ml_remove_dead_stores(struct ml_loads *loads, bool apply);

bool
ml_hoist_invariant_loads(struct ml_loads *loads, bool apply);

bool
ml_merge_sides(struct ml_loads *loads);

bool
ml_hoist_descriptors(struct ml_loads *loads);

bool
ml_batch_loads(struct ml_loads *loads);

bool
ml_prefetch_loads(struct ml_loads *loads);

#endif
