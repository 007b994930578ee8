/* SPDX-License-Identifier: MIT */

/* Moves a load out of a loop when its address is the same in every iteration and nothing in the
 * loop can write its memory.
 *
 * Before the loop it runs even if the loop would have left before reaching it. So it must either
 * come before every exit and branch of the body, or be unable to fault.
 */

#include "slice.h"

#include "util/u_dynarray.h"

/* A load that runs less often than this, for each entry to its loop, is better left in it. */
#define MIN_RUNS 1.5f

static bool
always_runs(const struct ml_loads *loads, nir_instr *instr, nir_loop *loop)
{
   nir_block *header = nir_loop_first_block(loop);
   return instr->block == header &&
          !ml_has_effect(loads->clobbers, ML_EXITS | ML_UNKNOWN, header->start_ip, instr->index);
}

static bool
is_before_loop(nir_src *src, void *slice)
{
   return nir_def_instr(src->ssa)->index <= ((const struct ml_slice *)slice)->block->end_ip;
}

/* Left in the loop, taking a vector apart would copy its registers in every iteration. */
static void
move_parts(nir_def *def, struct ml_slice *slice)
{
   /* Moving an instruction reorders the list of uses. */
   nir_instr *parts[NIR_MAX_VEC_COMPONENTS];
   unsigned count = 0;
   nir_foreach_use(use, def) {
      nir_instr *user = nir_src_parent_instr(use);
      if (count < ARRAY_SIZE(parts) && user->index > slice->block->end_ip && ml_is_copy(user) &&
          nir_foreach_src(user, is_before_loop, slice))
         parts[count++] = user;
   }

   for (unsigned i = 0; i < count; i++)
      ml_slice_move_instr(slice, parts[i]);
}

static bool
hoist(struct ml_loads *loads, const struct ml_access *load, nir_loop *loop, bool apply)
{
   const struct memlift_context *ctx = loads->ctx;
   const struct ml_site site = ml_site_of(load, "invariant");
   nir_block *preheader = nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));
   struct ml_slice slice = {
      .ctx = ctx,
      .block = preheader,
      .certain = always_runs(loads, load->instr, loop),
   };
   /* Helper lanes may have left the loop by the time that derivatives are taken. */
   if (ml_needs_neighbours(load->instr) || !nir_foreach_src(load->instr, ml_slice_add, &slice))
      return false;

   /* Descriptors come and go with the loads that use them. */
   const bool remark = apply && (load->space != ML_GLOBAL || !ml_reads_constant_memory(load) ||
                                 !(load->qualifiers & ACCESS_SMEM_AMD));

   nir_instr *clobber = ml_find_clobber_in_loop(loads->clobbers, load, loop);
   if (clobber) {
      if (remark)
         ml_report_clobber(ctx, site, "stays in its loop", clobber);
      return false;
   }
   if (!slice.certain && !ml_can_speculate(ctx, load->instr)) {
      if (remark)
         ml_report(ctx, site, false,
                   "stays in its loop: it may fault if the loop would not reach it");
      return false;
   }
   if (ml_block_frequency(load->instr->block) < MIN_RUNS * ml_block_frequency(preheader))
      return false;
   if (!apply)
      return true;
   ml_loads_measure(loads);
   const struct ml_registers kept =
      ml_add_registers(ml_def_registers(&ctx->target, nir_instr_def(load->instr)),
                       ml_slice_registers(&slice, load->instr));
   if (!ml_budget_reserve(&loads->budget, nir_loop_first_block(loop)->start_ip,
                          nir_loop_last_block(loop)->end_ip, kept)) {
      if (remark)
         ml_report(ctx, site, false, "stays in its loop: keeping the value would cost a wave");
      return false;
   }

   if (remark)
      ml_report(ctx, site, true, "moves out of its loop");
   ml_slice_move(&slice);
   ml_pin_load(loads, load->instr);
   ml_slice_move_instr(&slice, load->instr);
   move_parts(nir_instr_def(load->instr), &slice);
   return true;
}

bool
ml_hoist_invariant_loads(struct ml_loads *loads, bool apply)
{
   struct util_dynarray candidates = UTIL_DYNARRAY_INIT;
   bool progress = false;
   nir_foreach_block(block, loads->impl) {
      if (!ml_loop_of(block))
         continue;

      /* Hoisting a load may take the instructions after it along. */
      util_dynarray_clear(&candidates);
      nir_foreach_instr(instr, block) {
         struct ml_access load;
         if (ml_is_movable_load(loads->ctx, instr, &load) && ml_is_enabled(loads->ctx, &load))
            util_dynarray_append(&candidates, load);
      }

      util_dynarray_foreach(&candidates, struct ml_access, load) {
         /* One loop at a time, from the inside. */
         nir_loop *loop;
         while ((apply || !progress) && (loop = ml_loop_of(load->instr->block)) &&
                hoist(loads, load, loop, apply))
            progress = true;
      }
   }

   util_dynarray_fini(&candidates);
   return progress;
}
