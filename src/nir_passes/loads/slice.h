/* SPDX-License-Identifier: MIT */

/* What has to move along when a load goes to the block before its loop or its if. */

#ifndef MEMLIFT_SLICE_H
#define MEMLIFT_SLICE_H

#include "loads.h"

#define ML_MAX_SLICE 48

/* Holds pure instructions and loads of constant memory. Needs instruction indices. */
struct ml_slice {
   const struct memlift_context *ctx;
   /* Where they are to go. */
   nir_block *block;
   /* What is added next would run anyway whenever that block does, so it need not be harmless. */
   bool certain;

   /* Sources come before their uses. */
   nir_instr *instrs[ML_MAX_SLICE];
   unsigned length;
   unsigned visits;
};

/* Adds what computes a source, for nir_foreach_src(). Fails if that cannot move, or is too much. */
bool
ml_slice_add(nir_src *src, void *slice);

/* The registers of those values that more than the slice and the load use. */
struct ml_registers
ml_slice_registers(const struct ml_slice *slice, const nir_instr *load);

/* Moves an instruction to the end of the slice's block, and gives it the index of that place. */
void
ml_slice_move_instr(const struct ml_slice *slice, nir_instr *instr);

/* Does so for all of the slice. */
void
ml_slice_move(const struct ml_slice *slice);

#endif
