/* SPDX-License-Identifier: MIT */

/* Counts live registers in one backward walk over the control flow tree.
 *
 * nir_live_defs_impl() keeps a set for each block and iterates to a fixed point, which takes longer
 * than all the passes that would use it. Only sums are needed here, so one set serves: what an else
 * branch makes live is set aside while the then branch is walked, and what a loop uses from before
 * it is added to the whole loop afterwards. A branch that jumps counts as though it did not.
 */

#include "pressure.h"

#include "util/u_dynarray.h"

struct walk {
   const struct memlift_target *target;
   struct ml_registers *demand;

   /* By def->index. */
   bool *is_live;
   struct ml_registers live;
   /* Of nir_def *, in the order in which they became live. Some have died since. */
   struct util_dynarray added;

   /* Of nir_def *: those from before the innermost loop. They are not in `live` or `added` yet. */
   struct util_dynarray carried;
   unsigned loop_start;
};

/* Such a load fetches only the channels that are read. */
static bool
is_texel(nir_instr *instr)
{
   return instr->type == nir_instr_type_tex ||
          (instr->type == nir_instr_type_intrinsic &&
           nir_intrinsic_has_image_dim(nir_instr_as_intrinsic(instr)));
}

struct ml_registers
ml_def_registers(const struct memlift_target *target, nir_def *def)
{
   const nir_instr_type type = nir_def_instr(def)->type;
   if (type == nir_instr_type_load_const || type == nir_instr_type_undef ||
       type == nir_instr_type_deref)
      return (struct ml_registers){0};

   if (def->bit_size == 1)
      return (struct ml_registers){.sgprs = (int)(def->num_components * target->wave_size / 32)};

   const unsigned components = def->num_components > 1 && is_texel(nir_def_instr(def))
                                  ? util_bitcount(nir_def_components_read(def))
                                  : def->num_components;
   const int dwords = DIV_ROUND_UP(def->bit_size * components, 32);
   return def->divergent ? (struct ml_registers){.vgprs = dwords}
                         : (struct ml_registers){.sgprs = dwords};
}

static void
set_live(struct walk *walk, nir_def *def, bool live)
{
   if (walk->is_live[def->index] == live)
      return;

   const struct ml_registers size = ml_def_registers(walk->target, def);
   walk->is_live[def->index] = live;
   walk->live = live ? ml_add_registers(walk->live, size) : ml_subtract_registers(walk->live, size);
}

static void
use_value(struct walk *walk, nir_def *def)
{
   if (walk->is_live[def->index] || nir_def_is_const(def))
      return;

   if (nir_def_instr(def)->index < walk->loop_start) {
      walk->is_live[def->index] = true;
      util_dynarray_append(&walk->carried, def);
   } else {
      set_live(walk, def, true);
      util_dynarray_append(&walk->added, def);
   }
}

static bool
use_src(nir_src *src, void *walk)
{
   use_value(walk, src->ssa);
   return true;
}

static void
walk_block(struct walk *walk, nir_block *block)
{
   /* A block with two successors has no phi in either. */
   if (block->successors[0]) {
      nir_foreach_phi(phi, block->successors[0])
         use_value(walk, nir_phi_get_src_from_block(phi, block)->src.ssa);
   }

   nir_foreach_instr_reverse(instr, block) {
      walk->demand[instr->index] = walk->live;
      if (instr->type == nir_instr_type_phi)
         continue;

      nir_def *def = nir_instr_def(instr);
      if (def)
         set_live(walk, def, false);
      nir_foreach_src(instr, use_src, walk);
   }
   nir_foreach_phi(phi, block)
      set_live(walk, &phi->def, false);
}

static void
walk_list(struct walk *walk, struct exec_list *list);

static unsigned
length(const struct util_dynarray *defs)
{
   return util_dynarray_num_elements(defs, nir_def *);
}

static void
walk_if(struct walk *walk, nir_if *nif)
{
   const unsigned first = length(&walk->added);
   walk_list(walk, &nif->else_list);

   nir_def **defs = util_dynarray_begin(&walk->added);
   unsigned end = first;
   for (unsigned i = first; i < length(&walk->added); i++) {
      if (walk->is_live[defs[i]->index]) {
         set_live(walk, defs[i], false);
         defs[end++] = defs[i];
      }
   }
   walk->added.size = end * sizeof(nir_def *);

   walk_list(walk, &nif->then_list);
   for (unsigned i = first; i < end; i++)
      set_live(walk, *util_dynarray_element(&walk->added, nir_def *, i), true);
   use_value(walk, nif->condition.ssa);
}

static void
walk_loop(struct walk *walk, nir_loop *loop)
{
   const unsigned outer_start = walk->loop_start, start = nir_loop_first_block(loop)->start_ip;
   const unsigned first = length(&walk->carried);
   walk->loop_start = start;
   walk_list(walk, &loop->continue_list);
   walk_list(walk, &loop->body);
   walk->loop_start = outer_start;

   /* Those from before the outer loop too go back on the list, for that loop to add. */
   const struct ml_registers before = walk->live;
   const unsigned end = length(&walk->carried);
   nir_def **defs = util_dynarray_begin(&walk->carried);
   walk->carried.size = first * sizeof(nir_def *);
   for (unsigned i = first; i < end; i++) {
      walk->is_live[defs[i]->index] = false;
      use_value(walk, defs[i]);
   }

   const struct ml_registers more = ml_subtract_registers(walk->live, before);
   const unsigned last = nir_cf_node_cf_tree_last(&loop->cf_node)->end_ip;
   for (unsigned i = start; i < last; i++)
      walk->demand[i] = ml_add_registers(walk->demand[i], more);
}

static void
walk_list(struct walk *walk, struct exec_list *list)
{
   foreach_list_typed_reverse(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block)
         walk_block(walk, nir_cf_node_as_block(node));
      else if (node->type == nir_cf_node_if)
         walk_if(walk, nir_cf_node_as_if(node));
      else
         walk_loop(walk, nir_cf_node_as_loop(node));
   }
}

struct ml_registers *
ml_register_demand(void *mem_ctx, const struct memlift_target *target, nir_function_impl *impl)
{
   nir_metadata_require(impl, nir_metadata_block_index);
   const unsigned num_indices = nir_impl_last_block(impl)->end_ip + 1;
   struct walk walk = {
      .target = target,
      .demand = rzalloc_array(mem_ctx, struct ml_registers, num_indices),
      .is_live = rzalloc_array(NULL, bool, impl->ssa_alloc),
   };
   util_dynarray_init(&walk.added, walk.is_live);
   util_dynarray_init(&walk.carried, walk.is_live);

   walk_list(&walk, &impl->body);
   ralloc_free(walk.is_live);
   return walk.demand;
}
