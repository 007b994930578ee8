/* SPDX-License-Identifier: MIT */

/* The ifs around a load, what their conditions suggest, and what can stand in for them. */

#ifndef MEMLIFT_GUARDS_H
#define MEMLIFT_GUARDS_H

#include "nir_builder.h"

/* How many ifs deep a load may be, below the batch that it joins. */
#define ML_MAX_GUARDS 6

/* The ifs around a block, outermost first, up to a list of control flow. */
struct ml_path {
   struct ml_guard {
      nir_if *nif;
      bool in_else;
   } guards[ML_MAX_GUARDS];
   unsigned length;
};

struct ml_path
ml_path_to(nir_block *block, const nir_cf_node *owner);

/* The if whose two values a phi chooses from, or NULL. */
nir_if *
ml_if_of_phi(nir_instr *phi);

/* The value that such a phi has after one branch of its if. */
nir_def *
ml_phi_source(nir_phi_instr *phi, bool in_else);

/* Builds what such a phi computes. */
nir_def *
ml_select(nir_builder *b, nir_def *condition, nir_def *then_value, nir_def *else_value);

void
ml_replace_with_select(nir_builder *b, nir_phi_instr *phi);

/* Whether a condition only compares with limits that are not known, or with zero. Such a test is
 * for the edge of the data, and most lanes pass it. Tests for equality and against small constants
 * pick out a few lanes.
 */
bool
ml_is_bounds_check(nir_scalar condition);

/* Whether a uniform condition picks one case of many, as those that a switch turns into do. Only
 * one of them runs, so there is nothing for their loads to overlap with.
 */
bool
ml_is_case(nir_scalar condition);

/* Builds all && condition, or all && !condition. NULL stands for true. */
nir_def *
ml_and(nir_builder *b, nir_def *all, nir_def *condition, bool negate);

/* The offset or coordinate of a vector load that can be sent out of range, or NULL. */
nir_src *
ml_predicated_src(nir_instr *load);

/* Sends it there in the lanes that do not need the load. The cursor must be before the load. */
void
ml_predicate(nir_builder *b, nir_instr *load, nir_def *needed);

/* Turns an if into selects, if it holds nothing but copies. */
void
ml_remove_empty_if(nir_if *nif);

#endif
