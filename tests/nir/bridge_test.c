/* SPDX-License-Identifier: MIT */

/* Which shaders the bridge hands to the passes. */

#include "ac_gpu_info.h"
#include "memlift/aco_bridge.h"
#include "nir_test.h"

static bool
load_is_promoted(bool internal, struct memlift_driver driver)
{
   const struct radeon_info gpu = {.gfx_level = GFX10_3};
   driver.gpu = &gpu;
   driver.wave_size = 64;

   nir_builder b = begin_shader();
   b.shader->info.internal = internal;
   nir_def *value = nir_load_global(&b, 1, 32, opaque(&b, 0, 64));
   nir_store_global(&b, value, opaque(&b, 1, 64));
   memlift_before_vectorize(b.shader, &driver);

   const bool promoted = nir_intrinsic_access(nir_def_as_intrinsic(value)) & ACCESS_SMEM_AMD;
   end_shader(&b);
   return promoted;
}

static const struct memlift_driver usual = {.enabled = true, .invalidates_scalar_cache = true};

static void
test_internal_shader(void)
{
   g_assert_true(load_is_promoted(false, usual));
   g_assert_false(load_is_promoted(true, usual));
}

/* As when radeonsi compiles one shader with ACO, on a screen that uses LLVM. */
static void
test_no_invalidation(void)
{
   g_assert_false(load_is_promoted(false, (struct memlift_driver){.enabled = true}));
}

int
main(int argc, char **argv)
{
   g_test_init(&argc, &argv, NULL);
   g_test_add_func("/bridge/internal-shader", test_internal_shader);
   g_test_add_func("/bridge/no-invalidation", test_no_invalidation);
   return g_test_run();
}
