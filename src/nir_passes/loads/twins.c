/* SPDX-License-Identifier: MIT */

/* See twins.h. */

#include "twins.h"

#include "loads.h"

/* How many pairs of instructions one question may compare. */
#define MAX_STEPS 24

static bool
are_twins(nir_scalar a, nir_scalar b, unsigned *steps);

static bool
are_twin_alus(nir_scalar a, nir_scalar b, unsigned *steps)
{
   /* Exactness, or a promise not to wrap, could make the one's result wrong for the other. */
   const nir_alu_instr *first = nir_def_as_alu(a.def), *second = nir_def_as_alu(b.def);
   const nir_op_info *info = &nir_op_infos[first->op];
   if (first->op != second->op || first->fp_math_ctrl != second->fp_math_ctrl ||
       first->no_unsigned_wrap != second->no_unsigned_wrap ||
       first->no_signed_wrap != second->no_signed_wrap || info->output_size)
      return false;

   for (unsigned i = 0; i < info->num_inputs; i++) {
      if (info->input_sizes[i] ||
          !are_twins(nir_scalar_chase_alu_src(a, i), nir_scalar_chase_alu_src(b, i), steps))
         return false;
   }
   return true;
}

static bool
are_twin_intrinsics(nir_intrinsic_instr *a, nir_intrinsic_instr *b, unsigned *steps)
{
   struct ml_access load;
   if (!ml_same_intrinsic(a, b) || a->def.num_components != b->def.num_components ||
       !(ml_access_of(&a->instr, &load) ? !load.writes && ml_reads_constant_memory(&load)
                                        : ml_is_pure(&a->instr)))
      return false;

   for (unsigned i = 0; i < nir_intrinsic_infos[a->intrinsic].num_srcs; i++) {
      nir_def *first = a->src[i].ssa, *second = b->src[i].ssa;
      if (first->num_components != second->num_components)
         return false;
      for (unsigned c = 0; c < first->num_components; c++) {
         if (!are_twins(nir_get_scalar(first, c), nir_get_scalar(second, c), steps))
            return false;
      }
   }
   return true;
}

static bool
are_twins(nir_scalar a, nir_scalar b, unsigned *steps)
{
   a = nir_scalar_chase_movs(a);
   b = nir_scalar_chase_movs(b);
   if (a.def->bit_size != b.def->bit_size)
      return false;
   if (ml_same_value(a, b))
      return true;
   if (!*steps)
      return false;

   --*steps;
   if (nir_scalar_is_alu(a) && nir_scalar_is_alu(b))
      return are_twin_alus(a, b, steps);
   return nir_scalar_is_intrinsic(a) && nir_scalar_is_intrinsic(b) && a.comp == b.comp &&
          are_twin_intrinsics(nir_def_as_intrinsic(a.def), nir_def_as_intrinsic(b.def), steps);
}

bool
ml_are_twins(nir_scalar a, nir_scalar b)
{
   return are_twins(a, b, &(unsigned){MAX_STEPS});
}
