/* SPDX-License-Identifier: MIT */

/* A plan for issuing loads together: made by batch_plan.c, carried out by batch_emit.c. */

#ifndef MEMLIFT_BATCH_H
#define MEMLIFT_BATCH_H

#include "guards.h"
#include "loads.h"
#include "util/u_dynarray.h"

/* Loads that are issued together, at the place of the first of them. */
struct ml_batch {
   /* The function, loop or if in whose list that place is. */
   nir_cf_node *owner;
   /* The place is right after the first load or, if that is in a branch, right before this if. */
   nir_instr *leader;
   nir_if *before;
   /* Its instruction index. */
   unsigned anchor;
};

struct ml_move {
   nir_instr *instr;
   unsigned batch;
   /* Bit i: the instruction still runs under guard i of its path. */
   uint32_t guards;
   /* Bit i: guard i selects a place that is out of range, instead of being a branch. */
   uint32_t predicates;
};

/* A load that could not join the batch before it. */
struct ml_miss {
   nir_instr *load;
   /* One of these says why. */
   nir_instr *clobber;
   const char *reason;
};

struct ml_plan {
   /* Of struct ml_batch, outer lists before inner ones. */
   struct util_dynarray batches;
   /* Of struct ml_move, in the order in which they are to be made. */
   struct util_dynarray moves;
   /* Of struct ml_miss. */
   struct util_dynarray misses;

   /* With the plan's savings and costs booked. */
   struct ml_budget budget;
   /* More registers would have let more loads join. */
   bool wants_registers;
   /* The instructions that were tried, some of them several times. */
   unsigned effort;
};

/* What every plan for a function starts from. */
struct ml_survey {
   /* In program order. */
   const struct ml_event {
      nir_instr *instr;
      enum {
         /* A slow load that may move. */
         ML_EVENT_LOAD,
         /* A break or a continue. */
         ML_EVENT_JUMP,
         /* Something that no load may pass. */
         ML_EVENT_EXIT,
      } kind;
   } *events, *end;

   /* By block index. */
   const struct ml_place {
      /* The innermost loop around the block, and how many ifs and loops there are. */
      nir_loop *loop;
      unsigned depth;
      float frequency;
   } *blocks;
};

/* Changes nothing. The plan is a ralloc context of its own. */
struct ml_plan *
ml_plan_batches(const struct ml_loads *loads, const struct ml_survey *survey, unsigned waves);

void
ml_emit_batches(struct ml_loads *loads, const struct ml_plan *plan);

#endif
