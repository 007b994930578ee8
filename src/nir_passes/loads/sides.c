/* SPDX-License-Identifier: MIT */

/* Merges the loads that both sides of an if make into one load before it:
 *
 *    if (c) x = f(p[i]);        t = p[c ? i : j];
 *    else   x = g(p[j]);   ->   if (c) x = f(t);
 *                               else   x = g(t);
 *
 * A wave whose lanes take both sides then waits once. The two have the same descriptor, or
 * none, so only the place is selected.
 *
 * Every lane loads what it did before and nothing else, so this needs no range check. Both loads
 * must be certain once their side is taken, and nothing on the way to either may clobber it.
 */

#include "guards.h"
#include "slice.h"
#include "twins.h"

#define MAX_SOURCES 8
#define MAX_LOADS   8

struct load {
   struct ml_access access;
   nir_src *srcs[MAX_SOURCES];
   unsigned num_srcs;
};

/* The loads that a side starts with. */
struct side {
   struct load loads[MAX_LOADS];
   unsigned count;
};

struct plan {
   nir_if *nif;
   /* The then side's loads stay. Once matched, the else side has its own in the same order. */
   struct side sides[2];
   /* For each source of each load, the components that are selected. */
   nir_component_mask_t differs[MAX_LOADS][MAX_SOURCES];
   unsigned selected_dwords;
   struct ml_slice slice;
};

static bool
list_src(nir_src *src, void *data)
{
   struct load *load = data;
   if (load->num_srcs == MAX_SOURCES)
      return false;
   load->srcs[load->num_srcs++] = src;
   return true;
}

static bool
is_slice_quick(const struct ml_slice *slice)
{
   for (unsigned i = 0; i < slice->length; i++) {
      if (ml_is_slow(slice->instrs[i]))
         return false;
   }
   return true;
}

/* Lists the loads of a side's first block that wait for no other. Fails unless all may move, since
 * the side would still wait for one that stays.
 */
static bool
find_loads(const struct ml_slice *empty, nir_block *block, struct side *side)
{
   side->count = 0;
   nir_foreach_instr(instr, block) {
      if (instr->type == nir_instr_type_alu)
         continue;
      if (ml_effects_of(instr) & (ML_EXITS | ML_UNKNOWN))
         break;
      if (!ml_is_slow(instr))
         continue;

      struct ml_slice slice = *empty;
      slice.certain = true;
      if (!nir_foreach_src(instr, ml_slice_add, &slice) || !is_slice_quick(&slice))
         continue;

      struct load load = {0};
      if (side->count == MAX_LOADS || !ml_is_movable_load(slice.ctx, instr, &load.access) ||
          !ml_is_enabled(slice.ctx, &load.access) || !nir_foreach_src(instr, list_src, &load))
         return false;
      side->loads[side->count++] = load;
   }
   return side->count;
}

static bool
are_same_sampling(const nir_tex_instr *a, const nir_tex_instr *b)
{
   for (unsigned i = 0; i < a->num_srcs; i++) {
      if (a->src[i].src_type != b->src[i].src_type)
         return false;
   }
   return a->op == b->op && (a->op == nir_texop_txf || a->op == nir_texop_txl) &&
          a->dest_type == b->dest_type && a->sampler_dim == b->sampler_dim &&
          a->is_array == b->is_array && a->is_shadow == b->is_shadow &&
          a->is_sparse == b->is_sparse && a->backend_flags == b->backend_flags;
}

static void
take_lower_alignment(nir_intrinsic_instr *load, const nir_intrinsic_instr *other)
{
   if (nir_intrinsic_has_align_mul(load) && load->intrinsic == other->intrinsic)
      nir_intrinsic_set_align(load, MIN2(nir_intrinsic_align(load), nir_intrinsic_align(other)), 0);
}

/* Two textures must have as many sources. */
static bool
are_same_operation(nir_instr *a, nir_instr *b)
{
   if (a->type != b->type || nir_instr_def(a)->bit_size != nir_instr_def(b)->bit_size ||
       nir_instr_def(a)->num_components != nir_instr_def(b)->num_components)
      return false;
   if (a->type == nir_instr_type_tex)
      return are_same_sampling(nir_instr_as_tex(a), nir_instr_as_tex(b));

   nir_intrinsic_instr first = *nir_instr_as_intrinsic(a), second = *nir_instr_as_intrinsic(b);
   take_lower_alignment(&first, &second);
   take_lower_alignment(&second, &first);
   return ml_same_intrinsic(&first, &second);
}

static bool
compare_sources(const struct load *a, const struct load *b, nir_component_mask_t *differs)
{
   for (unsigned i = 0; i < a->num_srcs; i++) {
      nir_def *first = a->srcs[i]->ssa, *second = b->srcs[i]->ssa;
      if (first->bit_size != second->bit_size || first->num_components != second->num_components)
         return false;

      differs[i] = 0;
      for (unsigned c = 0; c < first->num_components; c++) {
         if (!ml_are_twins(nir_get_scalar(first, c), nir_get_scalar(second, c)))
            differs[i] |= BITFIELD_BIT(c);
      }

      /* Other sources than the place may have to be uniform. */
      const bool is_place = first->divergent || second->divergent || a->access.space == ML_GLOBAL;
      if (differs[i] && (!is_place || ml_is_descriptor_src(a->srcs[i])))
         return false;
   }
   return true;
}

static bool
add_sources(struct plan *plan, unsigned index)
{
   const struct load *a = &plan->sides[0].loads[index], *b = &plan->sides[1].loads[index];
   for (unsigned i = 0; i < a->num_srcs; i++) {
      const nir_component_mask_t differs = plan->differs[index][i];

      /* What both sides compute, every lane does. */
      plan->slice.certain = !differs;
      if (!ml_slice_add(a->srcs[i], &plan->slice))
         return false;
      if (!differs)
         continue;

      /* A wave takes one side of a uniform if, so there a select gains nothing. And a scalar load
       * must not get an address for each lane.
       */
      if (!plan->nif->condition.ssa->divergent || !nir_instr_def(a->access.instr)->divergent ||
          !nir_instr_def(b->access.instr)->divergent || !ml_slice_add(b->srcs[i], &plan->slice))
         return false;
      plan->selected_dwords += util_bitcount(differs) * DIV_ROUND_UP(a->srcs[i]->ssa->bit_size, 32);
   }
   return true;
}

static bool
find_partner(struct ml_loads *loads, struct plan *plan, unsigned index)
{
   const struct load *first = &plan->sides[0].loads[index];
   struct load *others = plan->sides[1].loads;
   const unsigned before = plan->slice.block->end_ip;

   for (unsigned i = index; i < plan->sides[1].count; i++) {
      if (first->num_srcs != others[i].num_srcs ||
          !are_same_operation(first->access.instr, others[i].access.instr) ||
          !compare_sources(first, &others[i], plan->differs[index]))
         continue;

      SWAP(others[index], others[i]);
      return add_sources(plan, index) &&
             !ml_find_clobber_from(loads->clobbers, &first->access, before) &&
             !ml_find_clobber_from(loads->clobbers, &others[index].access, before);
   }
   return false;
}

static bool
pay(struct ml_loads *loads, const struct plan *plan)
{
   const struct memlift_target *target = &loads->ctx->target;
   const float often = ml_block_frequency(plan->slice.block);

   struct ml_cycles work = {.valu = often * (float)(plan->selected_dwords * target->valu_cycles)};
   for (unsigned i = 0; i < plan->slice.length; i++) {
      ml_add_cycles(&work, ml_instr_cycles(target, plan->slice.instrs[i]),
                    often * (1 - ml_branch_odds(plan->nif)));
   }

   /* The lanes that take the else side keep their values all through the other. */
   struct ml_registers registers = {0};
   for (unsigned i = 0; i < plan->sides[0].count; i++) {
      nir_def *value = nir_instr_def(plan->sides[0].loads[i].access.instr);
      registers = ml_add_registers(registers, ml_def_registers(target, value));
   }

   ml_loads_measure(loads);
   return ml_budget_pay(&loads->budget, work, plan->slice.block->end_ip,
                        nir_if_first_else_block(plan->nif)->end_ip, registers);
}

static bool
make_plan(struct ml_loads *loads, struct plan *plan)
{
   if (!find_loads(&plan->slice, nir_if_first_else_block(plan->nif), &plan->sides[1]) ||
       !find_loads(&plan->slice, nir_if_first_then_block(plan->nif), &plan->sides[0]) ||
       plan->sides[0].count != plan->sides[1].count)
      return false;

   ml_loads_find_divergence(loads);
   for (unsigned i = 0; i < plan->sides[0].count; i++) {
      if (!find_partner(loads, plan, i))
         return false;
   }
   return pay(loads, plan);
}

static void
merge(struct ml_loads *loads, const struct plan *plan, unsigned index)
{
   const struct load *first = &plan->sides[0].loads[index], *second = &plan->sides[1].loads[index];
   ml_report(loads->ctx, ml_site_of(&second->access, "sides"), true,
             "is one load with that on the other side of its branch");

   nir_builder b = nir_builder_at(nir_after_block(plan->slice.block));
   for (unsigned i = 0; i < first->num_srcs; i++) {
      nir_def *value = first->srcs[i]->ssa;
      u_foreach_bit(c, plan->differs[index][i]) {
         nir_def *part = nir_bcsel(&b, plan->nif->condition.ssa, nir_channel(&b, value, c),
                                   nir_channel(&b, second->srcs[i]->ssa, c));
         value = nir_vector_insert_imm(&b, value, part, c);
      }
      nir_src_rewrite(first->srcs[i], value);
   }

   if (first->access.instr->type == nir_instr_type_intrinsic) {
      take_lower_alignment(nir_instr_as_intrinsic(first->access.instr),
                           nir_instr_as_intrinsic(second->access.instr));
   }
   ml_pin_load(loads, first->access.instr);
   ml_slice_move_instr(&plan->slice, first->access.instr);
   nir_def_replace(nir_instr_def(second->access.instr), nir_instr_def(first->access.instr));
}

static bool
merge_sides(struct ml_loads *loads, nir_if *nif, nir_block *before)
{
   if (exec_list_is_empty(&nir_if_first_else_block(nif)->instr_list))
      return false;

   ml_loads_analyze(loads);
   struct plan plan = {.nif = nif, .slice = {loads->ctx, before}};
   if (!make_plan(loads, &plan))
      return false;

   ml_slice_move(&plan.slice);
   for (unsigned i = 0; i < plan.sides[0].count; i++)
      merge(loads, &plan, i);
   return true;
}

bool
ml_merge_sides(struct ml_loads *loads)
{
   struct util_dynarray changed = UTIL_DYNARRAY_INIT;

   /* An if is looked at before those inside it, so a merged load is not merged again. */
   nir_foreach_block(block, loads->impl) {
      nir_if *nif = nir_block_get_following_if(block);
      if (nif && merge_sides(loads, nif, block))
         util_dynarray_append(&changed, nif);
   }

   util_dynarray_foreach_reverse(&changed, nir_if *, nif)
      ml_remove_empty_if(*nif);

   const bool progress = changed.size;
   util_dynarray_fini(&changed);
   return progress;
}
