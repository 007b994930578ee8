/* SPDX-License-Identifier: MIT */

/* What the passes know about the GPU and about the API's guarantees, for one shader. */

#ifndef MEMLIFT_TARGET_H
#define MEMLIFT_TARGET_H

#include <stdbool.h>

struct memlift_target {
   unsigned wave_size;
   /* Cycles for which an ordinary vector instruction occupies a SIMD. */
   unsigned valu_cycles;
   /* The same for selects and float arithmetic, which some SIMDs have a second ALU for. */
   unsigned float_cycles;
   /* The scalar unit has float arithmetic. */
   bool scalar_floats;

   /* Occupancy. Registers are counted per lane, for waves of wave_size lanes. */
   unsigned max_waves_per_simd;
   unsigned vgprs_per_simd;
   unsigned vgpr_granule;
   unsigned max_sgprs;
   unsigned simds_per_cu;

   /* LDS, in bytes. */
   unsigned lds_per_cu;
   unsigned lds_granule;
   /* How far shared_size may grow. Zero where the shader's LDS is not memlift's to add to. */
   unsigned max_lds;

   /* Registers can be indexed by a uniform value. */
   bool has_relative_indexing;

   /* The driver invalidates the scalar cache wherever it does the vector cache for storage buffers,
    * and a scalar load cannot fault where a vector load would not.
    */
   bool scalar_loads;

   /* Bindings are OpenGL's block indices and uniforms, not sets and numbers. */
   bool opengl;

   /* Whether a binding's descriptor is valid, and bounds every access through it, also when no
    * invocation uses it. NULL means that none is.
    */
   bool (*is_checked_descriptor)(const void *layout, unsigned set, unsigned binding);
   const void *layout;
};

#endif
