/* SPDX-License-Identifier: MIT */

/* Turns the subscripts of an access into a number that is in range.
 *
 * Stock's tree of branches compares each subscript as a signed number, so one that is out of range
 * reaches the first or last element. Applications have come to rely on that, and every home does
 * the same.
 */

#include "array.h"
#include "nir_deref.h"

nir_def *
ml_build_clamp(nir_builder *b, nir_def *value, unsigned min, unsigned max)
{
   return nir_imin_imm(b, nir_imax_imm(b, value, min), max);
}

nir_def *
ml_build_choice(nir_builder *b, const struct ml_array_access *access)
{
   nir_def *choice = NULL;
   for (unsigned i = 0; i < access->num_subscripts; i++) {
      const struct ml_subscript *subscript = &access->subscripts[i];
      nir_def *index = subscript->deref->arr.index.ssa;
      if (subscript->needs_clamp)
         index = ml_build_clamp(b, index, subscript->min, subscript->max);

      index = nir_iadd_imm(b, index, -(int64_t)subscript->min);
      index = nir_imul_imm(b, index, subscript->stride / access->step);
      choice = choice ? nir_iadd(b, choice, index) : index;
   }
   return choice ? choice : nir_imm_int(b, 0);
}

nir_def *
ml_build_loose_choice(nir_builder *b, const struct ml_array_access *access)
{
   if (access->num_subscripts == 1 && access->subscripts[0].min == 0)
      return access->subscripts[0].deref->arr.index.ssa;
   return ml_build_choice(b, access);
}

nir_def *
ml_build_element(nir_builder *b, const struct ml_array_access *access)
{
   if (!access->num_subscripts)
      return nir_imm_int(b, (int)access->first);
   return nir_iadd_imm(b, nir_imul_imm(b, ml_build_choice(b, access), access->step), access->first);
}

nir_def *
ml_build_loose_element(nir_builder *b, const struct ml_array *array,
                       const struct ml_array_access *access)
{
   return access->count == array->length ? ml_build_loose_choice(b, access)
                                         : ml_build_element(b, access);
}

unsigned
ml_choice_ops(const struct ml_array_access *access)
{
   unsigned ops = 0;
   for (unsigned i = 0; i < access->num_subscripts; i++) {
      /* Only the vector unit has a median instruction. */
      if (access->subscripts[i].needs_clamp)
         ops += access->divergent ? 1 : 2;
      ops += i > 0;
   }
   return ops;
}

bool
ml_same_element(const struct ml_array_access *a, const struct ml_array_access *b)
{
   nir_deref_instr *first = nir_src_as_deref(a->intrin->src[0]);
   nir_deref_instr *second = nir_src_as_deref(b->intrin->src[0]);
   return nir_compare_derefs(first, second) & nir_derefs_equal_bit;
}
