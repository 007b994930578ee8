/* SPDX-License-Identifier: MIT */

/* Indexing of registers: the form that it has during optimization, and the one that ACO takes.
 *
 * ACO wants a NIR register array, but the lowering of the geometry and ray tracing stages follows
 * only SSA values as it takes a shader apart. So an access starts out as plain selects between
 * three fences, which are moves that no pass sees through:
 *
 *    before   = fence(dwords)
 *    operands = fence(before[0], index, value, count)
 *    result   = fence(selects on before and operands)
 *
 * The result is the dword for a load, and all the dwords for a store. Right before ACO, the selects
 * become a register array that lives for this one access. Where a pass has taken the pattern apart
 * or has hidden that the index is uniform, they stay, and are just as right.
 */

#include "../cost.h"
#include "array.h"
#include "memlift/passes.h"

enum operand {
   LINK,
   INDEX,
   VALUE,
   COUNT
};

static nir_def *
padded_vector(nir_builder *b, nir_def **dwords, unsigned count)
{
   nir_def *padded[NIR_MAX_VEC_COMPONENTS];
   const unsigned size = nir_round_up_components(count);
   for (unsigned i = 0; i < size; i++)
      padded[i] = i < count ? dwords[i] : nir_undef(b, 1, 32);
   return nir_vec(b, padded, size);
}

/* Mesa has no other use for this intrinsic in a shader that ACO compiles. */
static nir_def *
fence(nir_builder *b, nir_def **dwords, unsigned count)
{
   return nir_optimization_barrier_vgpr_amd(b, 32, padded_vector(b, dwords, count));
}

static void
split(nir_builder *b, nir_def *vector, nir_def **dwords, unsigned count)
{
   for (unsigned i = 0; i < count; i++)
      dwords[i] = nir_channel(b, vector, i);
}

static nir_def *
build_access(nir_builder *b, nir_def **dwords, unsigned count, nir_def *index, nir_def *value)
{
   if (count == 1)
      return dwords[0] = value ? value : dwords[0];

   split(b, fence(b, dwords, count), dwords, count);
   nir_def *list[] = {[LINK] = dwords[0],
                      [INDEX] = index,
                      [VALUE] = value ? value : index,
                      [COUNT] = nir_imm_int(b, (int)count)};
   split(b, fence(b, list, ARRAY_SIZE(list)), list, ARRAY_SIZE(list));

   if (value) {
      for (unsigned i = 0; i < count; i++)
         dwords[i] = nir_bcsel(b, nir_ieq_imm(b, list[INDEX], i), list[VALUE], dwords[i]);
      split(b, fence(b, dwords, count), dwords, count);
      return value;
   }

   value = dwords[0];
   for (unsigned i = 1; i < count; i++)
      value = nir_bcsel(b, nir_ieq_imm(b, list[INDEX], i), dwords[i], value);
   return fence(b, &value, 1);
}

nir_def *
ml_index_registers(nir_builder *b, nir_variable **registers, unsigned count, nir_def *index,
                   nir_def *value)
{
   nir_def *dwords[ML_MAX_INDEXED_DWORDS] = {0};
   for (unsigned i = 0; i < count; i++)
      dwords[i] = nir_load_var(b, registers[i]);
   value = build_access(b, dwords, count, index, value);
   for (unsigned i = 0; i < count; i++)
      nir_store_var(b, registers[i], dwords[i], 1);
   return value;
}

/* This is an indexed store that changes nothing. */
void
ml_gather_registers(nir_builder *b, nir_variable **registers, unsigned count, bool uniform)
{
   nir_def *zero = nir_imm_int(b, 0), *value = nir_load_var(b, registers[0]);
   if (!uniform) {
      /* One fence around it and the lane's number makes the value count as divergent. */
      nir_def *pair[] = {value, nir_mbcnt_amd(b, nir_imm_int(b, -1), zero)};
      value = nir_channel(b, fence(b, pair, ARRAY_SIZE(pair)), 0);
   }
   ml_index_registers(b, registers, count, zero, value);
}

struct pattern {
   nir_intrinsic_instr *before, *operands, *result;
   unsigned count;
};

static bool
is_fence(const nir_instr *instr)
{
   return instr->type == nir_instr_type_intrinsic &&
          nir_instr_as_intrinsic(instr)->intrinsic == nir_intrinsic_optimization_barrier_vgpr_amd;
}

/* The fence of which a value is the given component, or NULL. */
static nir_intrinsic_instr *
as_fence(nir_scalar value, unsigned component)
{
   value = nir_scalar_chase_movs(value);
   return is_fence(nir_def_instr(value.def)) && value.comp == component
             ? nir_def_as_intrinsic(value.def)
             : NULL;
}

static nir_scalar
fenced(const nir_intrinsic_instr *intrin, unsigned component)
{
   return nir_scalar_resolved(intrin->src[0].ssa, component);
}

/* Nothing but the selects uses the operands, so a select that tests the index is one of them. */
static nir_intrinsic_instr *
find_operands(const nir_intrinsic_instr *result)
{
   const nir_scalar select = fenced(result, 0);
   if (!nir_scalar_is_alu(select) || nir_scalar_alu_op(select) != nir_op_bcsel)
      return NULL;

   const nir_scalar test = nir_scalar_chase_movs(nir_scalar_chase_alu_src(select, 0));
   if (!nir_scalar_is_alu(test) ||
       (nir_scalar_alu_op(test) != nir_op_ieq && nir_scalar_alu_op(test) != nir_op_ine))
      return NULL;

   nir_intrinsic_instr *operands = as_fence(nir_scalar_chase_alu_src(test, 0), INDEX);
   return operands ? operands : as_fence(nir_scalar_chase_alu_src(test, 1), INDEX);
}

static bool
match(nir_intrinsic_instr *result, struct pattern *pattern)
{
   nir_intrinsic_instr *operands = find_operands(result);
   if (!operands)
      return false;

   nir_block *block = result->instr.block;
   nir_intrinsic_instr *before = as_fence(fenced(operands, LINK), 0);
   if (!before || before->instr.block != block || !nir_scalar_is_const(fenced(operands, COUNT)) ||
       nir_def_is_divergent_at_use_block(fenced(operands, INDEX).def, block))
      return false;

   *pattern =
      (struct pattern){before, operands, result, nir_scalar_as_uint(fenced(operands, COUNT))};
   return true;
}

/* A load copies the dwords back too. The old values die there, so ACO's register allocator can
 * leave the vector where they were, and none of the copies becomes an instruction.
 */
static void
use_register_array(const struct pattern *pattern)
{
   nir_builder builder = nir_builder_at(nir_after_instr(&pattern->result->instr)), *b = &builder;
   nir_def *before = &pattern->before->def, *operands = &pattern->operands->def;

   nir_def *reg = nir_decl_reg(b, 1, 32, pattern->count);
   nir_intrinsic_set_divergent(nir_reg_get_decl(reg), operands->divergent);
   for (unsigned i = 0; i < pattern->count; i++)
      nir_build_store_reg(b, nir_channel(b, before, i), reg, .base = i);

   nir_def *index = nir_channel(b, operands, INDEX), *loaded = NULL;
   if (pattern->result->num_components == 1)
      loaded = nir_load_reg_indirect(b, 1, 32, reg, index);
   else
      nir_store_reg_indirect(b, nir_channel(b, operands, VALUE), reg, index);

   nir_def *dwords[NIR_MAX_VEC_COMPONENTS];
   for (unsigned i = 0; i < pattern->count; i++)
      dwords[i] = nir_build_load_reg(b, 1, 32, reg, .base = i);
   nir_def *after = padded_vector(b, dwords, pattern->count);

   nir_def_rewrite_uses_after(before, after);
   nir_def_replace(&pattern->result->def, loaded ? loaded : after);
}

static bool
remove_fence(nir_builder *b, nir_intrinsic_instr *intrin, void *data)
{
   if (!is_fence(&intrin->instr))
      return false;
   nir_def_replace(&intrin->def, intrin->src[0].ssa);
   return true;
}

static bool
has_fence(nir_function_impl *impl)
{
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (is_fence(instr))
            return true;
      }
   }
   return false;
}

static bool
finish_indexing(nir_function_impl *impl)
{
   if (!has_fence(impl))
      return nir_no_progress(impl);

   ml_analyze_divergence(impl);
   struct util_dynarray patterns = UTIL_DYNARRAY_INIT;
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         struct pattern pattern;
         if (is_fence(instr) && match(nir_instr_as_intrinsic(instr), &pattern))
            util_dynarray_append(&patterns, pattern);
      }
   }
   util_dynarray_foreach(&patterns, struct pattern, pattern)
      use_register_array(pattern);
   util_dynarray_fini(&patterns);

   nir_function_intrinsics_pass(impl, remove_fence, nir_metadata_control_flow, NULL);
   return nir_progress(true, impl, nir_metadata_control_flow);
}

bool
memlift_nir_finish_indexing(nir_shader *shader)
{
   bool progress = false;
   nir_foreach_function_impl(impl, shader)
      progress |= finish_indexing(impl);
   return progress;
}
