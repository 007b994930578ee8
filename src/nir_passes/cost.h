/* SPDX-License-Identifier: MIT */

/* The cost model: how often code runs, how long it takes and how many registers it needs.
 *
 * A SIMD finishes a wave no faster than its busiest unit allows, and no faster than one wave's
 * latency divided by the waves that it holds. ml_cost() is the larger of these, so a rewrite that
 * shortens waits must pay for the instructions that it adds and for the waves that it costs.
 *
 * Everything here needs divergence to have been analysed.
 */

#ifndef MEMLIFT_COST_H
#define MEMLIFT_COST_H

#include "nir.h"
#include "occupancy.h"
#include "pressure.h"

/* Cycles from issue to result. These are the figures that ACO schedules for. */
#define ML_VMEM_LATENCY        320
#define ML_SMEM_LATENCY        200
#define ML_CACHED_SMEM_LATENCY 30
#define ML_LDS_LATENCY         20

/* Some lane of a wave takes a divergent branch more often than all of them take a uniform one. */
#define ML_UNIFORM_BRANCH_TAKEN   0.5f
#define ML_DIVERGENT_BRANCH_TAKEN 0.75f

/* Divergence as ACO will see it. */
void
ml_analyze_divergence(nir_function_impl *impl);

/* Runs of either branch for each run of an if. */
float
ml_branch_odds(nir_if *nif);

/* Runs of a block for each run of the shader. */
float
ml_block_frequency(nir_block *block);

/* Cycles for which an instruction occupies the vector ALU. */
unsigned
ml_valu_cycles(const struct memlift_target *target, nir_instr *instr);

/* The same for a scalar instruction. Where a vector instruction takes four, so does any other. */
static inline unsigned
ml_issue_cycles(const struct memlift_target *target)
{
   return target->valu_cycles == 4 ? 4 : 1;
}

/* Cycles for which the vector ALU, the scalar unit and the branch unit are busy. */
struct ml_cycles {
   float valu, salu, branch;
};

static inline void
ml_add_cycles(struct ml_cycles *sum, struct ml_cycles cycles, float runs)
{
   sum->valu += runs * cycles.valu;
   sum->salu += runs * cycles.salu;
   sum->branch += runs * cycles.branch;
}

struct ml_cycles
ml_instr_cycles(const struct memlift_target *target, nir_instr *instr);

/* For the branches of an if, and for saving and restoring its lane mask. */
struct ml_cycles
ml_if_cycles(const struct memlift_target *target, bool divergent, bool has_else);

/* Cycles until the result of a memory access arrives; 0 for other instructions. */
unsigned
ml_memory_latency(nir_instr *instr);

/* Totals for one wave, with each block weighted by its frequency. */
struct ml_estimate {
   /* Cycles from start to end, waits included. */
   float latency;
   /* As in struct ml_cycles. */
   float valu, salu, branch;
   struct ml_usage usage;
   unsigned sgprs;
};

/* demand is the result of ml_register_demand(). */
struct ml_estimate
ml_estimate_shader(const struct memlift_target *target, nir_function_impl *impl,
                   const struct ml_registers *demand);

/* Cycles that a full SIMD spends on each wave. */
float
ml_cost(const struct memlift_target *target, const struct ml_estimate *estimate);

#endif
