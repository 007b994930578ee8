/* SPDX-License-Identifier: MIT */

/* See cost.h. NIR is not machine code: copies, spills and the scheduler's choices are unknown
 * here, so the figures are for comparing two forms of one shader.
 */

#include "cost.h"

#include <math.h>

#include "access.h"

/* Trip counts are unknown, so these are the usual guesses. */
static const float trips_at_depth[] = {8, 4, 2};

/* The most instructions in a branch that ACO does not jump over, roughly. */
#define MAX_SHORT_BRANCH 8
/* How much of the wait for a store in a loop is left when the wave ends. */
#define LAST_STORE_IN_LOOP 0.5f

float
ml_branch_odds(nir_if *nif)
{
   return nif->condition.ssa->divergent ? ML_DIVERGENT_BRANCH_TAKEN : ML_UNIFORM_BRANCH_TAKEN;
}

void
ml_analyze_divergence(nir_function_impl *impl)
{
   const nir_shader_compiler_options *options = impl->function->shader->options;
   nir_divergence_analysis_impl(impl, options->divergence_analysis_options |
                                         nir_divergence_ignore_undef_if_phi_srcs);
}

float
ml_block_frequency(nir_block *block)
{
   float frequency = 1;
   unsigned depth = 0;

   for (nir_cf_node *node = block->cf_node.parent; node; node = node->parent) {
      if (node->type == nir_cf_node_loop) {
         frequency *= trips_at_depth[MIN2(depth, ARRAY_SIZE(trips_at_depth) - 1)];
         depth++;
      } else if (node->type == nir_cf_node_if) {
         frequency *= ml_branch_odds(nir_cf_node_as_if(node));
      }
   }
   return frequency;
}

/* These become register names or modifiers of other instructions. */
static bool
is_renaming(const nir_alu_instr *alu)
{
   switch (alu->op) {
   case nir_op_pack_64_2x32:
   case nir_op_pack_64_2x32_split:
   case nir_op_unpack_64_2x32:
   case nir_op_unpack_64_2x32_split_x:
   case nir_op_unpack_64_2x32_split_y:
   case nir_op_fneg:
   case nir_op_fabs:
   case nir_op_fsat:
      return true;
   default:
      return nir_op_is_vec_or_mov(alu->op);
   }
}

/* A multiplication or a shift that only one addition uses becomes part of that. */
static bool
is_fused(const nir_alu_instr *alu)
{
   if ((alu->op != nir_op_fmul && alu->op != nir_op_ishl) || alu->def.bit_size > 32 ||
       !list_is_singular(&alu->def.uses))
      return false;

   const nir_src *use = list_first_entry(&alu->def.uses, nir_src, use_link);
   if (nir_src_is_if(use) || nir_src_parent_instr(use)->type != nir_instr_type_alu)
      return false;

   const nir_alu_instr *user = nir_instr_as_alu(nir_src_parent_instr(use));
   const nir_def *other = user->src[0].src.ssa;
   const bool adds = alu->op == nir_op_fmul ? user->op == nir_op_fadd || user->op == nir_op_fsub
                                            : user->op == nir_op_iadd || user->op == nir_op_ior;
   /* Of two such operands, the first does. */
   return adds &&
          (other == &alu->def || !nir_def_is_alu(other) || nir_def_as_alu(other)->op != alu->op);
}

/* In units of one ordinary instruction. */
static unsigned
alu_issue_slots(const struct memlift_target *target, const nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];
   const unsigned src_bits = nir_src_bit_size(alu->src[0].src);
   const bool is_float = nir_alu_type_get_base_type(info->output_type) == nir_type_float ||
                         nir_alu_type_get_base_type(info->input_types[0]) == nir_type_float;

   if (is_renaming(alu))
      return 0;

   /* Lane masks are combined on the scalar unit. */
   if (alu->def.bit_size == 1 && src_bits == 1)
      return 0;
   if (is_float && MAX2(alu->def.bit_size, src_bits) == 64)
      return 16;

   if ((!alu->def.divergent && (!is_float || target->scalar_floats)) || is_fused(alu))
      return 0;

   if (alu->op == nir_op_imul || alu->op == nir_op_umul_high || alu->op == nir_op_imul_high)
      return 4;
   return DIV_ROUND_UP(alu->def.bit_size * alu->def.num_components, 32);
}

static unsigned
intrinsic_issue_slots(const nir_intrinsic_instr *intrin)
{
   switch (intrin->intrinsic) {
   case nir_intrinsic_load_interpolated_input:
      return 2 * intrin->num_components;
   case nir_intrinsic_load_input:
      return intrin->num_components;
   case nir_intrinsic_reduce:
   case nir_intrinsic_inclusive_scan:
   case nir_intrinsic_exclusive_scan:
      return 10;
   default:
      return 0;
   }
}

unsigned
ml_valu_cycles(const struct memlift_target *target, nir_instr *instr)
{
   if (instr->type == nir_instr_type_intrinsic)
      return intrinsic_issue_slots(nir_instr_as_intrinsic(instr)) * target->valu_cycles;
   if (instr->type != nir_instr_type_alu)
      return 0;
   const nir_alu_instr *alu = nir_instr_as_alu(instr);
   const bool doubled =
      alu->def.bit_size <= 32 &&
      (alu->op == nir_op_bcsel || alu->op == nir_op_fadd || alu->op == nir_op_fsub ||
       alu->op == nir_op_fmul || alu->op == nir_op_ffma || alu->op == nir_op_fmin ||
       alu->op == nir_op_fmax);
   return alu_issue_slots(target, alu) * (doubled ? target->float_cycles : target->valu_cycles);
}

static unsigned
salu_cycles(const struct memlift_target *target, nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu) {
      /* A vector load is no scalar instruction, but seldom comes without one. */
      return ml_memory_latency(instr) > ML_LDS_LATENCY ? ml_issue_cycles(target) : 0;
   }

   const nir_alu_instr *alu = nir_instr_as_alu(instr);
   const bool scalar = !alu->def.divergent || alu->def.bit_size == 1;
   if (!scalar || is_renaming(alu) || alu_issue_slots(target, alu) || is_fused(alu))
      return 0;

   /* A uniform comparison has to be saved, unless a branch takes it at once. */
   const bool saved =
      alu->def.bit_size == 1 && !alu->def.divergent && !nir_def_only_used_by_if(&alu->def);
   return (alu->def.bit_size == 64 || saved ? 2 : 1) * ml_issue_cycles(target);
}

struct ml_cycles
ml_instr_cycles(const struct memlift_target *target, nir_instr *instr)
{
   return (struct ml_cycles){(float)ml_valu_cycles(target, instr),
                             (float)salu_cycles(target, instr)};
}

static float
branch_cycles(const struct memlift_target *target)
{
   return ml_issue_cycles(target) > 1 ? 8 : 3;
}

/* Past a divergent else, the wave branches as it did for the then; past a uniform one, if it took
 * the then.
 */
struct ml_cycles
ml_if_cycles(const struct memlift_target *target, bool divergent, bool has_else)
{
   const float past_else = !has_else ? 0 : divergent ? 1 : ML_UNIFORM_BRANCH_TAKEN;
   const unsigned mask_changes = divergent ? 2 + has_else : 0;
   return (struct ml_cycles){.salu = (float)(mask_changes * ml_issue_cycles(target)),
                             .branch = (1 + past_else) * branch_cycles(target)};
}

static unsigned
buffer_load_latency(nir_intrinsic_instr *load)
{
   const enum gl_access_qualifier access = nir_intrinsic_access(load);
   const bool scalar =
      (access & ACCESS_SMEM_AMD) || (!load->def.divergent && nir_intrinsic_can_reorder(load) &&
                                     load->intrinsic != nir_intrinsic_load_buffer_amd);
   if (!scalar)
      return ML_VMEM_LATENCY;

   /* Descriptors and constants at fixed offsets are shared by every wave, and stay cached. */
   const nir_src *offset = nir_get_io_offset_src(load);
   const bool varies = offset && offset->ssa->bit_size == 32 && !nir_src_is_const(*offset) &&
                       load->intrinsic != nir_intrinsic_load_global_amd;
   return varies ? ML_SMEM_LATENCY : ML_CACHED_SMEM_LATENCY;
}

unsigned
ml_memory_latency(nir_instr *instr)
{
   if (instr->type == nir_instr_type_tex)
      return ML_VMEM_LATENCY;
   if (instr->type != nir_instr_type_intrinsic || !nir_instr_def(instr))
      return 0;

   /* Nothing waits for an atomic whose result is not used. */
   nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
   if (nir_intrinsic_has_atomic_op(intrin) && nir_def_is_unused(&intrin->def))
      return 0;
   if (nir_is_shared_access(intrin))
      return ML_LDS_LATENCY;

   switch (intrin->intrinsic) {
   case nir_intrinsic_load_ubo:
   case nir_intrinsic_load_ssbo:
   case nir_intrinsic_load_constant:
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_load_global_amd:
   case nir_intrinsic_load_buffer_amd:
      return buffer_load_latency(intrin);
   case nir_intrinsic_load_scratch:
   case nir_intrinsic_load_typed_buffer_amd:
   case nir_intrinsic_bvh64_intersect_ray_amd:
      return ML_VMEM_LATENCY;
   default:
      return nir_intrinsic_has_atomic_op(intrin) ||
                   (nir_intrinsic_has_image_dim(intrin) && nir_intrinsic_has_dest_type(intrin))
                ? ML_VMEM_LATENCY
                : 0;
   }
}

struct chain {
   /* By def->index: the memory latency on the longest path to a value within its block. */
   unsigned *wait;
   const nir_block *block;
   unsigned longest;
};

static bool
extend_chain(nir_src *src, void *data)
{
   struct chain *chain = data;
   if (nir_def_block(src->ssa) == chain->block)
      chain->longest = MAX2(chain->longest, chain->wait[src->ssa->index]);
   return true;
}

/* The scheduler overlaps a block's independent loads, so only the longest chain of them counts. */
static unsigned
block_wait(nir_block *block, unsigned *wait)
{
   unsigned longest = 0;
   nir_foreach_instr(instr, block) {
      const nir_def *def = nir_instr_def(instr);
      if (!def || instr->type == nir_instr_type_phi)
         continue;

      struct chain chain = {wait, block, 0};
      nir_foreach_src(instr, extend_chain, &chain);
      wait[def->index] = chain.longest + ml_memory_latency(instr);
      longest = MAX2(longest, wait[def->index]);
   }
   return longest;
}

/* ACO runs such a branch with no lane active rather than jump over it. */
static bool
is_short(struct exec_list *list)
{
   if (!exec_list_is_singular(list))
      return false;

   nir_block *block = exec_node_data(nir_block, exec_list_get_head(list), cf_node.node);
   unsigned length = 0;
   nir_foreach_instr(instr, block) {
      length += instr->type != nir_instr_type_load_const;
      if (length > MAX_SHORT_BRANCH || instr->type == nir_instr_type_jump ||
          ml_memory_latency(instr) > ML_LDS_LATENCY)
         return false;
   }
   return true;
}

static struct ml_cycles
cycles_to_leave(const struct memlift_target *target, nir_block *block)
{
   nir_if *nif = nir_block_get_following_if(block);
   if (nif) {
      const bool divergent = nif->condition.ssa->divergent;
      struct ml_cycles cycles = ml_if_cycles(target, divergent,
                                             !nir_cf_list_is_empty_block(&nif->then_list) &&
                                                !nir_cf_list_is_empty_block(&nif->else_list));
      if (divergent && is_short(&nif->then_list) && is_short(&nif->else_list))
         cycles.branch = 0;
      return cycles;
   }

   const bool repeats = block->successors[0] && block->successors[0]->index <= block->index;
   return (struct ml_cycles){.branch = repeats ? branch_cycles(target) : 0};
}

static bool
is_store(nir_instr *instr)
{
   struct ml_access access;
   return instr->type == nir_instr_type_intrinsic && !nir_instr_def(instr) &&
          ml_access_of(instr, &access);
}

struct ml_estimate
ml_estimate_shader(const struct memlift_target *target, nir_function_impl *impl,
                   const struct ml_registers *demand)
{
   const nir_shader *shader = impl->function->shader;
   struct ml_estimate estimate = {.usage.workgroup_size = target->wave_size};
   if (mesa_shader_stage_uses_workgroup(shader->info.stage)) {
      estimate.usage.workgroup_size = nir_static_workgroup_size(shader);
      estimate.usage.lds = shader->info.shared_size;
   }

   /* A wave keeps its place until its last store is done. */
   float last_store = 0;
   unsigned *wait = rzalloc_array(NULL, unsigned, impl->ssa_alloc);
   nir_foreach_block(block, impl) {
      const float frequency = ml_block_frequency(block);
      struct ml_cycles busy = cycles_to_leave(target, block);
      float issue = 0;
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_load_const)
            continue;
         const struct ml_cycles cycles = ml_instr_cycles(target, instr);
         ml_add_cycles(&busy, cycles, 1);
         issue += MAX2(cycles.valu, 1);
         if (is_store(instr))
            last_store = frequency > 1 ? LAST_STORE_IN_LOOP : frequency;
         estimate.usage.vgprs = MAX2(estimate.usage.vgprs, (unsigned)demand[instr->index].vgprs);
         estimate.sgprs = MAX2(estimate.sgprs, (unsigned)demand[instr->index].sgprs);
      }

      estimate.valu += frequency * busy.valu;
      estimate.salu += frequency * busy.salu;
      estimate.branch += frequency * busy.branch;
      estimate.latency += frequency * (issue + (float)block_wait(block, wait));
   }
   estimate.latency += last_store * ML_VMEM_LATENCY;
   ralloc_free(wait);
   return estimate;
}

float
ml_cost(const struct memlift_target *target, const struct ml_estimate *estimate)
{
   const unsigned waves = ml_waves(target, estimate->usage);
   const float busiest = MAX3(estimate->valu, estimate->salu, estimate->branch);
   return waves ? MAX2(busiest, estimate->latency / (float)waves) : INFINITY;
}
