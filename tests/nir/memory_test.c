/* SPDX-License-Identifier: MIT */

/* What no front end delivers to the smem and buffers passes: calls, copies, chosen pointers. */

#include "nir_test.h"

/* Adds a uniform load and a store that may alias it, and returns whether the load turns scalar. */
static bool
next_load_is_promoted(nir_builder *b)
{
   nir_def *value = nir_load_global(b, 1, 32, opaque(b, 0, 64));
   nir_store_global(b, value, opaque(b, 1, 64));
   memlift_nir_opt_scalar_loads(b->shader, &test_context);

   /* With either of these, NIR would move the load past the store or out of its branch. */
   const enum gl_access_qualifier access = nir_intrinsic_access(nir_def_as_intrinsic(value));
   g_assert_cmphex(access & (ACCESS_CAN_REORDER | ACCESS_CAN_SPECULATE), ==, 0);

   end_shader(b);
   return access & ACCESS_SMEM_AMD;
}

static void
test_smem_at_entry(void)
{
   nir_builder b = begin_shader();
   g_assert_true(next_load_is_promoted(&b));
}

static void
test_smem_in_callee(void)
{
   nir_builder b = begin_shader();
   nir_function *callee = nir_function_create(b.shader, "callee");
   nir_build_call(&b, callee, 0, NULL);
   b = nir_builder_at(nir_before_impl(nir_function_impl_create(callee)));
   g_assert_false(next_load_is_promoted(&b));
}

static void
test_smem_after_call(void)
{
   nir_builder b = begin_shader();
   nir_build_call(&b, nir_function_create(b.shader, "callee"), 0, NULL);
   g_assert_false(next_load_is_promoted(&b));
}

static nir_deref_instr *
global_pointer(nir_builder *b, unsigned slot)
{
   return nir_build_deref_cast(b, opaque(b, slot, 64), nir_var_mem_global, glsl_uint_type(), 0);
}

static void
test_smem_after_memcpy(void)
{
   nir_builder b = begin_shader();
   nir_memcpy_deref(&b, global_pointer(&b, 2), global_pointer(&b, 3), opaque(&b, 4, 32));
   g_assert_false(next_load_is_promoted(&b));
}

static void
test_smem_after_deref_store(void)
{
   nir_builder b = begin_shader();
   nir_store_deref(&b, global_pointer(&b, 2), opaque(&b, 3, 32), 1);
   g_assert_false(next_load_is_promoted(&b));
}

static void
test_smem_after_lowered_store(void)
{
   nir_builder b = begin_shader();
   nir_def *zero = nir_imm_int(&b, 0);
   nir_store_buffer_amd(&b, zero, nir_replicate(&b, opaque(&b, 2, 32), 4), zero, zero, zero,
                        .memory_modes = nir_var_mem_ssbo);
   g_assert_false(next_load_is_promoted(&b));
}

static void
test_smem_after_bindless_store(void)
{
   nir_builder b = begin_shader();
   nir_def *zero = nir_imm_int(&b, 0);
   nir_def *texel = nir_replicate(&b, zero, 4);
   nir_bindless_image_store(&b, opaque(&b, 2, 64), texel, zero, texel, zero,
                            .image_dim = GLSL_SAMPLER_DIM_BUF, .src_type = nir_type_uint32);
   g_assert_false(next_load_is_promoted(&b));
}

static nir_def *
descriptor(nir_builder *b, unsigned slot)
{
   return nir_vec2(b, opaque(b, slot, 32), opaque(b, slot + 1, 32));
}

/* The shader as text, without what is unused. */
static char *
listing(nir_builder *b)
{
   nir_opt_dce(b->shader);
   nir_index_ssa_defs(b->impl);
   return nir_shader_as_str(b->shader, b->shader);
}

static void
test_round_trip(void)
{
   nir_builder b = begin_shader();
   nir_def *buffer = descriptor(&b, 0);
   nir_def *offset = nir_imul_imm(&b, nir_load_local_invocation_index(&b), 16);
   nir_def *loaded = nir_load_ssbo(&b, 3, 32, buffer, offset, .align_mul = 16, .align_offset = 4,
                                   .access = ACCESS_COHERENT);
   nir_store_ssbo(&b, loaded, descriptor(&b, 2), offset, .write_mask = 5, .align_mul = 4);
   nir_def *narrow = nir_load_ssbo(&b, 1, 8, buffer, opaque(&b, 4, 32), .align_mul = 1);
   nir_def *old = nir_ssbo_atomic(&b, 32, buffer, offset, nir_u2u32(&b, narrow),
                                  .atomic_op = nir_atomic_op_umax);
   nir_ssbo_atomic_swap(&b, 32, buffer, offset, old, offset, .atomic_op = nir_atomic_op_cmpxchg);
   const char *before = listing(&b);

   g_assert_true(memlift_nir_raise_buffers(b.shader));
   nir_validate_shader(b.shader, "in pointer form");
   g_assert_null(strstr(listing(&b), "_ssbo"));
   g_assert_null(strstr(listing(&b), "ssbo_"));

   g_assert_true(memlift_nir_lower_buffers(b.shader));
   g_assert_cmpstr(listing(&b), ==, before);
   g_assert_false(memlift_nir_lower_buffers(b.shader));
   g_assert_cmpstr(listing(&b), ==, before);
   end_shader(&b);
}

static nir_def *
pointer_into(nir_builder *b, nir_def *buffer, unsigned offset)
{
   nir_scalar parts[] = {nir_get_scalar(buffer, 0), nir_get_scalar(buffer, 1),
                         nir_get_scalar(nir_imm_int(b, (int)offset), 0)};
   return nir_vec_scalars(b, parts, ARRAY_SIZE(parts));
}

/* Stores through a pointer that each lane chooses, and returns whether the descriptor is uniform.
 */
static bool
descriptor_stays_uniform(bool by_phi, bool one_buffer)
{
   nir_builder b = begin_shader();
   nir_def *buffer = descriptor(&b, 0);
   nir_def *first = pointer_into(&b, buffer, 16);
   nir_def *second = pointer_into(&b, one_buffer ? buffer : descriptor(&b, 2), 32);
   nir_def *lane = nir_load_local_invocation_index(&b);

   nir_def *chosen;
   if (by_phi) {
      nir_pop_if(&b, nir_push_if(&b, nir_i2b(&b, lane)));
      chosen = nir_if_phi(&b, first, second);
   } else {
      chosen = nir_bcsel(&b, nir_i2b(&b, lane), first, second);
   }
   nir_store_deref(&b, nir_build_deref_cast(&b, chosen, nir_var_mem_ssbo, glsl_uint_type(), 0),
                   lane, 1);

   g_assert_true(memlift_nir_lower_buffers(b.shader));
   nir_divergence_analysis(b.shader);
   nir_intrinsic_instr *store =
      nir_instr_as_intrinsic(nir_block_last_instr(nir_impl_last_block(b.impl)));
   g_assert_cmpint(store->intrinsic, ==, nir_intrinsic_store_ssbo);
   g_assert_true(nir_src_is_divergent(nir_get_io_offset_src(store)));

   const bool uniform = !nir_src_is_divergent(nir_get_io_index_src(store));
   end_shader(&b);
   return uniform;
}

static void
test_chosen_pointers(void)
{
   g_assert_true(descriptor_stays_uniform(false, true));
   g_assert_true(descriptor_stays_uniform(true, true));
   g_assert_false(descriptor_stays_uniform(false, false));
   g_assert_false(descriptor_stays_uniform(true, false));
}

int
main(int argc, char **argv)
{
   g_test_init(&argc, &argv, NULL);
   g_unsetenv("MEMLIFT");
   g_test_add_func("/smem/at-entry", test_smem_at_entry);
   g_test_add_func("/smem/in-callee", test_smem_in_callee);
   g_test_add_func("/smem/after-call", test_smem_after_call);
   g_test_add_func("/smem/after-memcpy", test_smem_after_memcpy);
   g_test_add_func("/smem/after-deref-store", test_smem_after_deref_store);
   g_test_add_func("/smem/after-lowered-store", test_smem_after_lowered_store);
   g_test_add_func("/smem/after-bindless-store", test_smem_after_bindless_store);
   g_test_add_func("/buffers/round-trip", test_round_trip);
   g_test_add_func("/buffers/chosen-pointers", test_chosen_pointers);
   return g_test_run();
}
