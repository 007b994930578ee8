/* SPDX-License-Identifier: MIT */

/* What the arrays pass knows about a private array and the accesses to it. */

#ifndef MEMLIFT_ARRAYS_ARRAY_H
#define MEMLIFT_ARRAYS_ARRAY_H

#include "../known_bits.h"
#include "nir_builder.h"
#include "util/u_dynarray.h"

#define ML_MAX_SUBSCRIPTS 4

/* An index that is not a constant. */
struct ml_subscript {
   nir_deref_instr *deref;
   /* In elements of the whole array. */
   unsigned stride;
   /* The values that it takes, once clamped. */
   unsigned min, max;
   bool needs_clamp;
};

/* A load or store. It touches element first + choice * step, where choice is below count. */
struct ml_array_access {
   nir_intrinsic_instr *intrin;
   /* The index of its block, before any home has split that. */
   unsigned block;
   unsigned first, step, count;

   /* None for a direct access. */
   struct ml_subscript subscripts[ML_MAX_SUBSCRIPTS];
   unsigned num_subscripts;

   bool is_store;
   bool divergent;
   /* A load that cannot issue together with the one before it. */
   bool waits;
   /* One over the number of such accesses in its block that have the same index, in any array.
    * They share the instructions that only depend on the index.
    */
   float share;
   float frequency;
};

/* A variable, or one member of a variable that holds structs, as a flat list of scalars or vectors.
 * Each member of an array of structs is an array of its own.
 */
struct ml_array {
   nir_variable *var;
   const char *name;
   const struct glsl_type *element_type;
   unsigned length;
   unsigned components;
   unsigned bit_size;

   /* How many low bits of a component have to be kept. */
   unsigned value_bits;
   /* Every invocation holds the same values. */
   bool uniform;
   /* The block of the last store. */
   nir_block *stored_in;
   bool indexed;

   /* Its contents matter only between the instructions with these indices. */
   unsigned live_from, live_to;

   /* Of struct ml_array_access, in program order. */
   struct util_dynarray accesses;
   /* Accesses at constant indices that are out of range. They touch nothing. */
   struct util_dynarray strays;
};

#define ml_foreach_access(access, array)                                                           \
   util_dynarray_foreach(&(array)->accesses, struct ml_array_access, access)

static inline unsigned
ml_access_number(const struct ml_array *array, const struct ml_array_access *access)
{
   return access - (const struct ml_array_access *)util_dynarray_begin(&array->accesses);
}

static inline nir_def *
ml_stored_value(const struct ml_array_access *store)
{
   return store->intrin->src[1].ssa;
}

/* The registers that one element takes. */
static inline unsigned
ml_element_dwords(const struct ml_array *array)
{
   return DIV_ROUND_UP(array->components * array->bit_size, 32);
}

/* derefs.c: reduces copies, and selects, phis and comparisons of pointers into one array, to
 * loads, stores and arithmetic on indices.
 */
bool
ml_simplify_array_pointers(nir_function_impl *impl);

/* collect.c */

/* Whether any private variable has an index that is not a constant. */
bool
ml_has_indexed_variable(nir_function_impl *impl);

/* Appends a struct ml_array * for each part of each indexed variable to arrays, and the first
 * instruction that is not understood of each other indexed variable to refused.
 * Needs instruction indices and divergence.
 */
void
ml_collect_arrays(void *mem_ctx, nir_function_impl *impl, struct util_dynarray *arrays,
                  struct util_dynarray *refused);

/* ranges.c: fills in the ranges of the subscripts, and value_bits. Needs dominance. */
void
ml_find_ranges(struct ml_known_bits *known, struct ml_array *array);

/* The largest that a value can be in the invocations that run a block. Needs dominance. */
uint64_t
ml_max_at(struct ml_known_bits *known, nir_scalar value, nir_block *block);

/* index.c */

/* The access's choice, clamped like stock's branches clamp it: each subscript as a signed number.
 */
nir_def *
ml_build_choice(nir_builder *b, const struct ml_array_access *access);

/* Like ml_build_choice(), but a value out of range may stand for the nearest one in range. */
nir_def *
ml_build_loose_choice(nir_builder *b, const struct ml_array_access *access);

/* The number of the element, which is always in range. */
nir_def *
ml_build_element(nir_builder *b, const struct ml_array_access *access);

/* The element, or a number beyond the array that stands for its first or last one. */
nir_def *
ml_build_loose_element(nir_builder *b, const struct ml_array *array,
                       const struct ml_array_access *access);

nir_def *
ml_build_clamp(nir_builder *b, nir_def *value, unsigned min, unsigned max);

/* The instructions that ml_build_choice() takes. */
unsigned
ml_choice_ops(const struct ml_array_access *access);

/* Whether two accesses certainly have the same subscripts. */
bool
ml_same_element(const struct ml_array_access *a, const struct ml_array_access *b);

/* indexing.c, on variables that hold one dword each */

/* ACO's longest vector. Its register allocator does not keep several of them in place. */
#define ML_MAX_INDEXED_DWORDS 16

/* Stores value to registers[index], or loads from there if value is NULL. The index must be below
 * count, and should be uniform.
 */
nir_def *
ml_index_registers(nir_builder *b, nir_variable **registers, unsigned count, nir_def *index,
                   nir_def *value);

/* Brings them side by side: into VGPRs, unless they are to stay uniform. */
void
ml_gather_registers(nir_builder *b, nir_variable **registers, unsigned count, bool uniform);

#endif
