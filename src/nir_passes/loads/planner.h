/* SPDX-License-Identifier: MIT */

/* What the files that plan batches share. batch_plan.c describes the method. Their constants were
 * tuned on game, emulator and machine-learning shaders, for navi21, navi31 and gfx1201.
 */

#ifndef MEMLIFT_PLANNER_H
#define MEMLIFT_PLANNER_H

#include "batch.h"

/* The most instructions that move along with one load. */
#define MAX_SLICE 192

/* The largest result for which the planner remembers where it does not fit. */
#define MAX_CROWD_VGPRS 4

#define NONE UINT_MAX

/* What the planner knows about an instruction, by its index. */
struct item {
   /* While a list is planned: the earliest batch that would take it along, or NONE. */
   unsigned batch;
   /* Slow loads only: as in struct ml_move. */
   uint32_t guards, predicates;
   /* One more than its place in the plan's moves, or 0. */
   unsigned move;
};

struct trip {
   nir_block *block;
   /* The indices of its first and last load, and of the first use of any of them. */
   unsigned first, last, wait;
   /* That use is in a branch further down, which the wave may skip. */
   bool may_skip_wait;
   /* The latest batch that one of its loads is in; NONE if one is in none. */
   unsigned batch;
   unsigned latency;
   int vgprs;
   /* A store or a barrier keeps ACO from joining it to the trip before. */
   bool fenced;
};

struct member {
   nir_instr *load;
   unsigned batch;
   unsigned trip;
   /* Live from the batch to the load, and from the batch to the index shared_until. */
   struct ml_registers registers, shared;
   unsigned shared_until;
   struct ml_cycles work;
};

struct planner {
   const struct ml_loads *loads;
   const struct ml_survey *survey;
   struct ml_plan *plan;
   struct item *items;

   /* The list being planned. */
   nir_cf_node *owner;
   nir_loop *loop;
   unsigned depth;
   float frequency;
   unsigned first_batch;
   /* Batches before this one cannot be reached any more. */
   unsigned first_open;
   /* The indices of the last break or continue, and of the last thing that closed the batches. */
   unsigned last_jump, last_exit;
   /* By a number of VGPRs: no batch before this index has room for as many. */
   unsigned crowds[MAX_CROWD_VGPRS + 1];
   /* Moves before this one were made for outer lists. */
   unsigned first_move;
   struct util_dynarray members, trips;
   /* Of nir_instr *: those whose item has a batch. */
   struct util_dynarray touched;
};

/* One load's attempt to join one batch. */
struct attempt {
   struct planner *planner;
   unsigned batch, anchor;

   struct undo {
      nir_instr *instr;
      unsigned batch;
   } added[MAX_SLICE];
   unsigned length;

   struct ml_miss miss;
};

static inline struct ml_batch *
get_batch(const struct planner *p, unsigned batch)
{
   return util_dynarray_element(&p->plan->batches, struct ml_batch, batch);
}

static inline unsigned
num_batches(const struct planner *p)
{
   return util_dynarray_num_elements(&p->plan->batches, struct ml_batch);
}

static inline const struct ml_place *
place_of(const struct planner *p, const nir_instr *instr)
{
   return &p->survey->blocks[instr->block->index];
}

static inline float
frequency_of(const struct planner *p, const nir_block *block)
{
   return p->survey->blocks[block->index].frequency;
}

static inline bool
has_left(const struct planner *p, const nir_instr *instr)
{
   const unsigned move = p->items[instr->index].move;
   return move && move <= p->first_move;
}

/* Adds the load to the batch if it can go there and is worth it. Otherwise says why not, if it
 * knows. */
bool
ml_join_batch(struct planner *p, const struct ml_access *load, unsigned batch,
              struct ml_miss *miss);

/* Whether the load's if holds only the load and its address, and so can go if the load does. */
bool
ml_is_all_of_its_if(const struct attempt *attempt, nir_instr *load);

/* Whether the load's result alone would fit. Most attempts in a large shader end here. */
bool
ml_has_room_for_result(struct attempt *attempt, nir_instr *load);

/* What the load and all that the attempt has taken along cost. */
struct member
ml_price_load(const struct attempt *attempt, nir_instr *load);

/* Takes that from the plan's budget, or gives the reason why not. */
bool
ml_pay_for_load(struct attempt *attempt, const struct member *member);

/* Turns the batches that pay into moves, and gives back what the other loads reserved. */
void
ml_settle_batches(struct planner *p);

#endif
