/* SPDX-License-Identifier: MIT */

/* The NIR passes. Each returns whether it changed the shader; docs/passes.md describes them. */

#ifndef MEMLIFT_PASSES_H
#define MEMLIFT_PASSES_H

#include "memlift/options.h"
#include "memlift/remarks.h"
#include "memlift/target.h"

struct nir_shader;

struct memlift_context {
   struct memlift_target target;
   /* A mask of enum memlift_option. */
   uint32_t options;
   /* NULL for no remarks. */
   memlift_remark_cb remark;
   void *remark_data;
};

/* Gives dynamically indexed private arrays a better home than branches or scratch memory.
 * Runs right before indirect derefs are lowered.
 */
bool
memlift_nir_place_arrays(struct nir_shader *shader, const struct memlift_context *ctx);

/* Turns the indexing of registers that memlift_nir_place_arrays() has left into the form that ACO
 * takes. Runs after all lowering, on any shader with code that went through that pass.
 */
bool
memlift_nir_finish_indexing(struct nir_shader *shader);

/* Records on each access what is known about its binding. Runs before descriptors are lowered. To
 * the passes that follow, an access without a tag may alias any other and may fault.
 */
bool
memlift_nir_tag_resources(struct nir_shader *shader, const struct memlift_context *ctx);

/* Removes the tags again, before the shader goes to a back end. */
bool
memlift_nir_untag_resources(struct nir_shader *shader);

/* Flags uniform loads that nothing can have written yet as scalar loads. Runs after
 * nir_lower_memory_model, and needs an ACO that orders them with later stores.
 */
bool
memlift_nir_opt_scalar_loads(struct nir_shader *shader, const struct memlift_context *ctx);

/* The `buffers` and `images` passes: removes needless accesses, and issues loads together and ahead
 * of time. Runs after the last pass that moves code. It may leave vector selects behind.
 */
bool
memlift_nir_opt_memory(struct nir_shader *shader, const struct memlift_context *ctx);

/* Rewrites storage buffer accesses into loads, stores and atomics through pointers. */
bool
memlift_nir_raise_buffers(struct nir_shader *shader);

/* Lowers those pointers back to a descriptor and an offset. */
bool
memlift_nir_lower_buffers(struct nir_shader *shader);

/* Brings constants out of the ORs and masks in addresses. Runs before accesses are merged. */
bool
memlift_nir_expose_offsets(struct nir_shader *shader, const struct memlift_context *ctx);

/* Gives global accesses a uniform base and a 32-bit offset. Runs before IDs are lowered. */
bool
memlift_nir_split_addresses(struct nir_shader *shader, const struct memlift_context *ctx);

/* Replaces a product of a loop's counter with an increment. Runs after nir_opt_sink. */
bool
memlift_nir_step_products(struct nir_shader *shader, const struct memlift_context *ctx);

/* Takes the carry out of 64-bit additions. Runs after offsets have been folded into accesses. */
bool
memlift_nir_opt_addresses(struct nir_shader *shader, const struct memlift_context *ctx);

#endif
