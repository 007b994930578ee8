/* SPDX-License-Identifier: MIT */

/* What RADV and radeonsi call: one function for each of three points in their NIR pipelines.
 * Each returns whether it changed the shader in a way that is worth optimising again.
 */

#ifndef MEMLIFT_ACO_BRIDGE_H
#define MEMLIFT_ACO_BRIDGE_H

#include <stdbool.h>

#include "memlift/options.h"

#ifdef __cplusplus
extern "C" {
#endif

struct nir_shader;
struct radeon_info;

/* What only the driver knows about one shader. */
struct memlift_driver {
   const struct radeon_info *gpu;
   /* ACO compiles the shader, with optimisations on. */
   bool enabled;
   unsigned wave_size;

   /* A barrier on storage buffers invalidates the scalar cache too. */
   bool invalidates_scalar_cache;
   /* A mapped page follows every buffer, on the GPUs whose scalar loads need it. */
   bool pads_buffers;
   /* A buffer may have unbound pages. */
   bool sparse_buffers;

   /* See struct memlift_target. OpenGL has no layout. */
   bool (*is_checked_descriptor)(const void *layout, unsigned set, unsigned binding);
   const void *layout;
};

/* Whether loads that stock Mesa leaves to the vector cache may go through the scalar cache. If so,
 * the driver invalidates the second whenever it invalidates the first.
 */
bool
memlift_uses_scalar_cache(const struct radeon_info *gpu, bool sparse_buffers);

/* Right before ac_nir_lower_indirect_derefs. */
bool
memlift_before_indirect_derefs(struct nir_shader *shader, const struct memlift_driver *driver);

/* After nir_lower_memory_model; before accesses are vectorized and descriptors are lowered. */
bool
memlift_before_vectorize(struct nir_shader *shader, const struct memlift_driver *driver);

/* After the last passes that optimise or move code. Must follow memlift_before_vectorize. */
bool
memlift_before_aco(struct nir_shader *shader, const struct memlift_driver *driver);

/* ACO itself calls this, when the driver has made its last change to the shader. */
void
memlift_before_selection(struct nir_shader *shader);

#ifdef __cplusplus
}
#endif

#endif
