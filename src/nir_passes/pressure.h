/* SPDX-License-Identifier: MIT */

/* How many registers a function's values take. Divergence must have been analysed. */

#ifndef MEMLIFT_PRESSURE_H
#define MEMLIFT_PRESSURE_H

#include "memlift/target.h"
#include "nir.h"

struct ml_registers {
   int vgprs;
   int sgprs;
};

static inline struct ml_registers
ml_add_registers(struct ml_registers a, struct ml_registers b)
{
   return (struct ml_registers){a.vgprs + b.vgprs, a.sgprs + b.sgprs};
}

static inline struct ml_registers
ml_subtract_registers(struct ml_registers a, struct ml_registers b)
{
   return (struct ml_registers){a.vgprs - b.vgprs, a.sgprs - b.sgprs};
}

/* The registers that hold a value. */
struct ml_registers
ml_def_registers(const struct memlift_target *target, nir_def *def);

/* The registers that are live right after each instruction, by instr->index, which must be set.
 * The array belongs to mem_ctx.
 */
struct ml_registers *
ml_register_demand(void *mem_ctx, const struct memlift_target *target, nir_function_impl *impl);

#endif
