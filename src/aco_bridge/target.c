/* SPDX-License-Identifier: MIT */

/* Reduces Mesa's description of a GPU, and the driver's guarantees, to a memlift_target.
 * This is the one place that knows generations and hardware bugs.
 */

#include "target.h"

#include "ac_gpu_info.h"
#include "ac_shader_util.h"
#include "nir.h"

/* Above this size, GPUs with has_cs_regalloc_hang_bug run several invocations in one lane. */
#define MAX_UNFOLDED_WORKGROUP_SIZE 256

static unsigned
max_lds(const nir_shader *shader, const struct radeon_info *gpu)
{
   /* The other stages lay out their LDS themselves. */
   if (shader->info.stage != MESA_SHADER_COMPUTE)
      return 0;

   /* A slice for each invocation needs their number, and an end of shared memory to follow. */
   if (shader->info.workgroup_size_variable || shader->info.cs.has_variable_shared_mem)
      return 0;

   if (gpu->has_cs_regalloc_hang_bug &&
       nir_static_workgroup_size(shader) > MAX_UNFOLDED_WORKGROUP_SIZE)
      return 0;

   return gpu->lds_size_per_workgroup;
}

bool
memlift_uses_scalar_cache(const struct radeon_info *gpu, bool sparse_buffers)
{
   /* These touch memory beyond the descriptor's range. */
   if (gpu->compiler_info.has_smem_oob_access_bug)
      return false;

   /* These fault on an unbound page. */
   if (gpu->gfx_level >= GFX10 && sparse_buffers)
      return false;

   return !(memlift_options_from_env() & MEMLIFT_NO_SMEM);
}

static bool
scalar_loads_are_safe(const struct memlift_driver *driver)
{
   if (driver->gpu->has_smem_partial_oob_access_bug && !driver->pads_buffers)
      return false;

   return driver->invalidates_scalar_cache &&
          memlift_uses_scalar_cache(driver->gpu, driver->sparse_buffers);
}

struct memlift_target
ml_target_for(const nir_shader *shader, const struct memlift_driver *driver)
{
   const struct radeon_info *gpu = driver->gpu;
   const struct ac_compiler_info *info = &gpu->compiler_info;
   const unsigned waves_per_wave64 = 64 / driver->wave_size;
   const unsigned simd_width = gpu->gfx_level >= GFX10 ? 32 : 16;

   return (struct memlift_target){
      .wave_size = driver->wave_size,
      .valu_cycles = DIV_ROUND_UP(driver->wave_size, simd_width),
      .float_cycles = gpu->gfx_level >= GFX11 ? 1 : DIV_ROUND_UP(driver->wave_size, simd_width),
      .scalar_floats = gpu->gfx_level >= GFX11_5,
      .max_waves_per_simd = info->max_waves_per_simd,
      .vgprs_per_simd = info->num_physical_wave64_vgprs_per_simd * waves_per_wave64,
      .vgpr_granule = info->wave64_vgpr_alloc_granularity * waves_per_wave64,
      .max_sgprs = info->max_sgpr_alloc,
      .simds_per_cu = info->num_simd_per_compute_unit,
      .lds_per_cu = gpu->lds_size_per_workgroup,
      .lds_granule = ac_shader_get_lds_alloc_granularity(gpu->gfx_level),
      .max_lds = max_lds(shader, gpu),
      .has_relative_indexing = gpu->gfx_level != GFX9,
      .scalar_loads = scalar_loads_are_safe(driver),
      .opengl = !driver->layout,
      .is_checked_descriptor = driver->is_checked_descriptor,
      .layout = driver->layout,
   };
}
