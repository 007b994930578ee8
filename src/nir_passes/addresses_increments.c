/* SPDX-License-Identifier: MIT */

/* Steps a product along with its loop, in place of multiplying in each iteration.
 *
 *    for (i = first;; i += step)         for (i = first, at = (first + c) * pitch;;
 *       use((i + c) * pitch);      ->         i += step, at += step * pitch)
 *                                           use(at);
 *
 * A full 32-bit multiplication takes the vector ALU four times as long as an addition. The two are
 * equal modulo 2^32 whatever wraps. The product holds a VGPR for the whole loop, so this is done
 * only where that costs no wave, and after the drivers have finished sinking code into loops.
 */

#include "cost.h"
#include "known_bits.h"
#include "nir_builder.h"
#include "remark.h"

/* ACO needs some VGPRs beyond the values that NIR shows. */
#define HIDDEN_VGPRS 4
/* The drivers leave short invariant expressions inside a loop, or sink them there. */
#define MAX_INVARIANT_DEPTH 2

/* (counter + addend) * factor, where only the counter changes in the loop. */
struct product {
   nir_alu_instr *mul;
   nir_loop *loop;
   nir_phi_instr *counter;
   nir_def *step;
   /* May be NULL. */
   nir_def *addend;
   nir_def *factor;
};

static bool
is_before(nir_def *def, nir_loop *loop)
{
   return nir_def_block(def)->index < nir_loop_first_block(loop)->index;
}

static bool
is_invariant(nir_def *def, nir_loop *loop, unsigned depth)
{
   if (nir_def_is_const(def) || is_before(def, loop))
      return true;

   const nir_alu_instr *alu = nir_def_as_alu_or_null(def);
   if (!alu || depth == MAX_INVARIANT_DEPTH)
      return false;

   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (!is_invariant(alu->src[i].src.ssa, loop, depth + 1))
         return false;
   }
   return true;
}

/* If def is `op` on two scalars of which one is invariant, returns the other. */
static nir_def *
split_invariant(nir_def *def, nir_op op, nir_loop *loop, nir_def **invariant)
{
   const nir_alu_instr *alu = nir_def_as_alu_or_null(def);
   if (!alu || alu->op != op || def->num_components != 1 ||
       alu->src[0].src.ssa->num_components != 1 || alu->src[1].src.ssa->num_components != 1)
      return NULL;

   const unsigned i = is_invariant(alu->src[1].src.ssa, loop, 0);
   if (!is_invariant(alu->src[i].src.ssa, loop, 0))
      return NULL;
   *invariant = alu->src[i].src.ssa;
   return alu->src[1 - i].src.ssa;
}

static nir_block *
preheader(nir_loop *loop)
{
   return nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node));
}

static bool
match_product(nir_alu_instr *mul, nir_loop *loop, struct product *product)
{
   *product = (struct product){.mul = mul, .loop = loop};
   nir_def *value = split_invariant(&mul->def, nir_op_imul, loop, &product->factor);
   if (value && !nir_def_is_phi(value))
      value = split_invariant(value, nir_op_iadd, loop, &product->addend);
   if (!value || !nir_def_is_phi(value) || nir_def_block(value) != nir_loop_first_block(loop))
      return false;

   product->counter = nir_def_as_phi(value);
   const nir_phi_src *next =
      nir_phi_get_src_from_block(product->counter, nir_loop_last_block(loop));
   return exec_list_length(&product->counter->srcs) == 2 && next &&
          split_invariant(next->src.ssa, nir_op_iadd, loop, &product->step) == value;
}

static bool
is_slow(struct ml_known_bits *known, const struct product *product)
{
   /* ACO multiplies by shifts, or with its 24-bit multiplier, at full rate. */
   const nir_scalar factor = nir_get_scalar(product->factor, 0);
   if (nir_scalar_is_const(factor) && util_bitcount64(nir_scalar_as_uint(factor)) == 1)
      return false;

   uint64_t max = 0;
   for (unsigned i = 0; i < 2; i++)
      max |= ml_known_bits_of(known, nir_get_scalar(product->mul->src[i].src.ssa, 0)).max;
   return max >> 24;
}

/* Finds the products that every iteration of their loop computes. */
static void
find_products(nir_function_impl *impl, struct util_dynarray *products)
{
   struct ml_known_bits known = {.shader = impl->function->shader};
   nir_foreach_block(block, impl) {
      if (block->cf_node.parent->type != nir_cf_node_loop)
         continue;

      nir_foreach_instr(instr, block) {
         nir_alu_instr *alu = instr->type == nir_instr_type_alu ? nir_instr_as_alu(instr) : NULL;
         struct product product;
         if (alu && alu->def.bit_size == 32 &&
             match_product(alu, nir_cf_node_as_loop(block->cf_node.parent), &product) &&
             is_slow(&known, &product))
            util_dynarray_append(products, product);
      }
   }
   ml_known_bits_clear(&known);
}

static nir_def *
copy_out(nir_builder *b, nir_def *invariant, nir_loop *loop)
{
   if (is_before(invariant, loop))
      return invariant;

   nir_instr *copy = nir_instr_clone(b->shader, nir_def_instr(invariant));
   if (copy->type == nir_instr_type_alu) {
      nir_alu_instr *alu = nir_instr_as_alu(copy);
      for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++)
         alu->src[i].src = nir_src_for_ssa(copy_out(b, alu->src[i].src.ssa, loop));
   }
   nir_builder_instr_insert(b, copy);
   return nir_instr_def(copy);
}

static void
step_product(const struct product *product)
{
   nir_block *before = preheader(product->loop);
   nir_block *last = nir_loop_last_block(product->loop);
   nir_builder b = nir_builder_at(nir_after_block(before));
   b.constant_fold_alu = true;

   nir_def *first = nir_phi_get_src_from_block(product->counter, before)->src.ssa;
   if (product->addend)
      first = nir_iadd(&b, first, copy_out(&b, product->addend, product->loop));
   nir_def *factor = copy_out(&b, product->factor, product->loop);
   nir_def *step = nir_imul(&b, copy_out(&b, product->step, product->loop), factor);

   nir_phi_instr *phi = nir_phi_instr_create(b.shader);
   nir_def_init(&phi->instr, &phi->def, 1, 32);
   nir_phi_instr_add_src(phi, before, nir_imul(&b, first, factor));
   b.cursor = nir_after_block_before_jump(last);
   nir_phi_instr_add_src(phi, last, nir_iadd(&b, &phi->def, step));
   nir_instr_insert_before_block(nir_loop_first_block(product->loop), &phi->instr);
   nir_def_replace(&product->mul->def, &phi->def);
}

static unsigned
spare_vgprs(const struct memlift_target *target, nir_function_impl *impl)
{
   nir_index_instrs(impl);
   struct ml_registers *demand = ml_register_demand(NULL, target, impl);
   struct ml_usage usage = ml_estimate_shader(target, impl, demand).usage;
   ralloc_free(demand);

   const unsigned limit = ml_vgprs_for_waves(target, ml_waves(target, usage));
   return limit - MIN2(limit, usage.vgprs + HIDDEN_VGPRS);
}

static bool
step_products(nir_function_impl *impl, const struct memlift_context *ctx)
{
   nir_metadata_require(impl, nir_metadata_block_index);
   struct util_dynarray products = UTIL_DYNARRAY_INIT;
   find_products(impl, &products);

   if (products.size)
      ml_analyze_divergence(impl);

   /* Backwards, since an inner loop's product may start from an outer one's. */
   bool progress = false;
   bool measured = false;
   unsigned spare = 0;
   util_dynarray_foreach_reverse(&products, struct product, product) {
      /* The scalar unit multiplies as fast as it adds, and a divergent step would take a VGPR. */
      if (!product->mul->def.divergent || product->step->divergent || product->factor->divergent)
         continue;

      if (!measured)
         spare = spare_vgprs(&ctx->target, impl);
      measured = true;

      const struct ml_site site = {"addresses", "increment", &product->mul->instr};
      if (!spare) {
         ml_missed(ctx, site, "stays a multiplication: another register would cost a wave");
         continue;
      }
      ml_applied(ctx, site, "an addition in each iteration replaces the multiplication");
      step_product(product);
      spare--;
      progress = true;
   }

   util_dynarray_fini(&products);
   return nir_progress(progress, impl, nir_metadata_control_flow);
}

bool
memlift_nir_step_products(nir_shader *shader, const struct memlift_context *ctx)
{
   bool progress = false;
   nir_foreach_function_impl(impl, shader)
      progress |= step_products(impl, ctx);
   return progress;
}
