/* SPDX-License-Identifier: MIT */

/* Moves uniform loads of writable memory to the scalar unit.
 *
 * A scalar load runs once for the wave, answers sooner and needs no VGPR. It goes through the
 * scalar cache, which stores do not update, so the drivers use it only for memory that the whole
 * shader never writes. But that cache is invalidated before the dispatch, so it is enough that
 * nothing can have written the loaded bytes since then:
 *
 *    count = state.count;      scalar, although ...
 *    state.done[id] = count;   ... this may write the same bytes later
 *
 * Such a load gets ACCESS_SMEM_AMD and not ACCESS_CAN_REORDER, which would let NIR sink it past the
 * store. ACO keeps it ahead of later stores and barriers, and makes them wait for it.
 *
 * Runs after nir_lower_memory_model, which makes loads coherent, and before
 * ac_nir_lower_mem_access_bit_sizes, which gives scalar loads the sizes that the hardware has.
 */

#include "clobber.h"
#include "cost.h"
#include "known_bits.h"
#include "memlift/passes.h"
#include "obstacle.h"
#include "scalars.h"

/* How deep to look into the additions that make an address. */
#define MAX_DEPTH 8

static bool
is_candidate(nir_instr *instr)
{
   if (instr->type != nir_instr_type_intrinsic)
      return false;

   nir_intrinsic_instr *load = nir_instr_as_intrinsic(instr);
   if (load->intrinsic != nir_intrinsic_load_ssbo && load->intrinsic != nir_intrinsic_load_global)
      return false;

   /* The drivers see to the loads that are never written. */
   return !(nir_intrinsic_access(load) &
            (ACCESS_SMEM_AMD | ACCESS_CAN_REORDER | ACCESS_NON_WRITEABLE));
}

static bool
has_candidate(nir_function_impl *impl)
{
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (is_candidate(instr))
            return true;
      }
   }
   return false;
}

static bool
src_is_uniform(nir_src *src, void *data)
{
   return !nir_src_is_divergent(src);
}

/* A scalar load runs for helper lanes too, which may be alone and hold any pointer. */
static bool
may_run_for_helpers_alone(const struct ml_clobbers *clobbers, nir_instr *instr)
{
   nir_cf_node *parent = instr->block->cf_node.parent;
   return parent->type != nir_cf_node_function ||
          ml_has_effect(clobbers, ML_EXITS, 0, instr->index);
}

/* How many terms of a sum may have one of their two low bits set. */
static unsigned
count_unaligned_terms(struct ml_known_bits *known, nir_scalar sum, unsigned depth)
{
   if ((ml_known_bits_of(known, sum).zeros & 3) == 3)
      return 0;
   if (!ml_is_op(sum, nir_op_iadd))
      return 1;
   return depth == MAX_DEPTH ? 2
                             : count_unaligned_terms(known, ml_operand(sum, 0), depth + 1) +
                                  count_unaligned_terms(known, ml_operand(sum, 1), depth + 1);
}

/* Why a uniform load that nothing clobbers stays a vector load, or NULL. */
static const char *
find_objection(const nir_function_impl *impl, const struct memlift_context *ctx,
               const struct ml_clobbers *clobbers, struct ml_known_bits *known,
               const struct ml_access *load)
{
   const nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(load->instr);
   const mesa_shader_stage stage = impl->function->shader->info.stage;

   if (!ctx->target.scalar_loads)
      return "scalar loads of storage buffers are not safe on this device";
   if (!impl->function->is_entrypoint || mesa_shader_stage_is_rt(stage))
      return "the caller may have written the memory";
   if (!ml_is_plain(load))
      return "it is coherent, volatile or atomic";
   if (stage == MESA_SHADER_FRAGMENT && load->space == ML_GLOBAL &&
       may_run_for_helpers_alone(clobbers, load->instr))
      return "it may run for helper invocations alone";

   /* Anything less takes shifts, and reads bytes that may lie beyond an OpenGL buffer's range. */
   if (nir_intrinsic_align(intrin) < 4 || load->size % 4)
      return "it is not made of whole, aligned dwords";

   /* Shaders overstate alignment, which only a vector load forgives. One term is the pointer. */
   if (load->space == ML_GLOBAL && count_unaligned_terms(known, load->address, 0) > 1)
      return "it adds an offset to its pointer that may not be a multiple of 4";
   return NULL;
}

static bool
promote(nir_function_impl *impl, const struct memlift_context *ctx, struct ml_clobbers *clobbers,
        struct ml_known_bits *known, nir_instr *instr)
{
   const struct ml_site site = {.pass = "smem", .rewrite = "scalar", .instr = instr};
   struct ml_access load;
   ml_access_of(instr, &load);

   if (!nir_foreach_src(instr, src_is_uniform, NULL)) {
      ml_report(ctx, site, false, "stays a vector load: its address differs between lanes");
      return false;
   }

   const char *objection = find_objection(impl, ctx, clobbers, known, &load);
   if (objection) {
      ml_report(ctx, site, false, "stays a vector load: %s", objection);
      return false;
   }

   nir_instr *clobber = ml_find_clobber(clobbers, &load, NULL, instr);
   if (clobber) {
      ml_report_clobber(ctx, site, "stays a vector load", clobber);
      return false;
   }

   ml_report(ctx, site, true, "is a scalar load: nothing can have written it yet");
   nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
   nir_intrinsic_set_access(intrin, nir_intrinsic_access(intrin) | ACCESS_SMEM_AMD);

   /* An overstated alignment would let the load be widened into a page that is not mapped. */
   if (load.space == ML_GLOBAL)
      nir_intrinsic_set_align(intrin, 4, 0);
   return true;
}

static bool
promote_impl(nir_function_impl *impl, const struct memlift_context *ctx)
{
   if (!has_candidate(impl))
      return nir_no_progress(impl);

   /* The flag makes a result uniform in every later analysis, so this one must be right. */
   ml_analyze_divergence(impl);
   struct ml_clobbers *clobbers = ml_clobbers_create(NULL, impl);
   struct ml_known_bits known = {.shader = impl->function->shader};

   bool progress = false;
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (is_candidate(instr))
            progress |= promote(impl, ctx, clobbers, &known, instr);
      }
   }

   ml_known_bits_clear(&known);
   ralloc_free(clobbers);
   return nir_progress(progress, impl, nir_metadata_all);
}

bool
memlift_nir_opt_scalar_loads(nir_shader *shader, const struct memlift_context *ctx)
{
   bool progress = false;
   nir_foreach_function_impl(impl, shader)
      progress |= promote_impl(impl, ctx);
   return progress;
}
