/* SPDX-License-Identifier: MIT */

/* See slice.h. */

#include "slice.h"

static bool
contains(const struct ml_slice *slice, const nir_instr *instr)
{
   for (unsigned i = 0; i < slice->length; i++) {
      if (slice->instrs[i] == instr)
         return true;
   }
   return false;
}

bool
ml_slice_add(nir_src *src, void *data)
{
   struct ml_slice *slice = data;
   nir_instr *instr = nir_def_instr(src->ssa);
   if (instr->index <= slice->block->end_ip || contains(slice, instr))
      return true;

   struct ml_access load;
   const bool movable = ml_is_pure(instr) || (ml_is_movable_load(slice->ctx, instr, &load) &&
                                              ml_reads_constant_memory(&load));
   if (!movable || !(slice->certain || ml_can_speculate(slice->ctx, instr)) ||
       ++slice->visits > ML_MAX_SLICE || !nir_foreach_src(instr, ml_slice_add, slice))
      return false;

   slice->instrs[slice->length++] = instr;
   return true;
}

static bool
has_use_outside(nir_def *def, const struct ml_slice *slice, const nir_instr *load)
{
   nir_foreach_use_including_if(use, def) {
      const nir_instr *user = nir_src_is_if(use) ? NULL : nir_src_parent_instr(use);
      if (!user || (user != load && !contains(slice, user)))
         return true;
   }
   return false;
}

struct ml_registers
ml_slice_registers(const struct ml_slice *slice, const nir_instr *load)
{
   struct ml_registers sum = {0};
   for (unsigned i = 0; i < slice->length; i++) {
      nir_def *def = nir_instr_def(slice->instrs[i]);
      if (has_use_outside(def, slice, load))
         sum = ml_add_registers(sum, ml_def_registers(&slice->ctx->target, def));
   }
   return sum;
}

void
ml_slice_move_instr(const struct ml_slice *slice, nir_instr *instr)
{
   nir_instr_move(nir_after_block_before_jump(slice->block), instr);
   instr->index = slice->block->end_ip;
}

void
ml_slice_move(const struct ml_slice *slice)
{
   for (unsigned i = 0; i < slice->length; i++)
      ml_slice_move_instr(slice, slice->instrs[i]);
}
