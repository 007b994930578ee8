/* SPDX-License-Identifier: MIT */

/* A home is a way to keep an array. It says what it would cost, and rewrites the accesses. */

#ifndef MEMLIFT_ARRAYS_HOME_H
#define MEMLIFT_ARRAYS_HOME_H

#include "../cost.h"
#include "array.h"
#include "memlift/passes.h"

/* What the homes of one shader have in common. */
struct ml_arrays_state {
   void *mem_ctx;
   const struct memlift_context *ctx;
   const struct memlift_target *target;
   nir_function_impl *impl;
   nir_builder b;
   /* Of struct ml_array *. */
   struct util_dynarray arrays;

   /* LDS is handed out in rows of one dword for each invocation. */
   unsigned lds_start;
   unsigned lds_row_size;
   unsigned max_lds_rows;
   /* This invocation's offset within a row, once something has needed it. */
   nir_def *lds_column;
   /* Of nir_intrinsic_instr *: the application's shared stores that may be out of range. */
   struct util_dynarray stray_stores;

   /* The stack home's: the branches to scratch memory that its loads have so far. */
   struct util_dynarray cold_branches;

   /* Made when a copy of memory is first found. Resources are tagged from then on. */
   struct ml_clobbers *clobbers;
};

/* strays.c: fills in stray_stores, and returns where arrays may start in LDS. */
unsigned
ml_find_stray_stores(struct ml_arrays_state *state);

/* Call before shared memory grows. Later calls do nothing. */
void
ml_clamp_stray_stores(struct ml_arrays_state *state);

/* Cycles that a select or a branch waits for the vector comparison right before it. */
#define ML_COMPARE_STALL 3

/* Instructions and waits, for one run of one access. */
struct ml_work {
   float vector;
   float scalar;
   float memory;
   float branches;
   /* In cycles. */
   float wait;
};

/* What an array would cost in one home. */
struct ml_offer {
   const struct ml_home *home;
   /* For one run of the shader. */
   struct ml_work work;
   /* Instructions in the code, however often they run. */
   float size;

   /* Stock's branches serve every array with the same index. If another such array leaves, this one
    * has that much more work. Empty for an array that shares no index.
    */
   struct ml_work left_alone;

   /* Held for as long as the array is live. */
   unsigned vgprs;
   unsigned lds_rows;
   /* Set by the choice. */
   unsigned first_lds_row;

   /* If set, the offer only shows what could be gained: `obstacle` may change what `victim` reads.
    */
   nir_instr *obstacle, *victim;

   /* The home's own. */
   void *data;
};

/* What one array can choose from. */
struct ml_placement {
   struct ml_array *array;
   /* Of struct ml_offer. Stock's comes first. */
   struct util_dynarray offers;
   struct ml_offer *chosen;
};

struct ml_home {
   /* The word in remarks. */
   const char *name;
   /* Follows "is" in a remark. */
   const char *description;

   /* Adds an offer for each way in which the home can take the array. Changes no NIR. */
   void (*offer)(struct ml_arrays_state *state, struct ml_placement *placement);

   /* These build at the cursor of state->b. begin is optional, and runs at the top of the function.
    * The others then see the accesses in program order.
    */
   void (*begin)(struct ml_arrays_state *state, const struct ml_array *array,
                 struct ml_offer *offer);
   nir_def *(*load)(struct ml_arrays_state *state, const struct ml_array *array,
                    const struct ml_offer *offer, const struct ml_array_access *access);
   void (*store)(struct ml_arrays_state *state, const struct ml_array *array,
                 const struct ml_offer *offer, const struct ml_array_access *access);
};

extern const struct ml_home ml_stock_home;
extern const struct ml_home ml_source_home;
extern const struct ml_home ml_table_home;
extern const struct ml_home ml_bits_home;
extern const struct ml_home ml_relative_home;
extern const struct ml_home ml_selects_home;
extern const struct ml_home ml_lds_home;
extern const struct ml_home ml_stack_home;
extern const struct ml_home ml_window_home;

/* offer.c */

/* The result is valid until the next offer is added. */
struct ml_offer *
ml_add_offer(struct ml_placement *placement, const struct ml_home *home);

/* The first offer of a home, or NULL. */
struct ml_offer *
ml_find_offer(const struct ml_placement *placement, const struct ml_home *home);

void
ml_add_work(struct ml_work *sum, struct ml_work work, float times);

/* Adds work to an offer that is in the code once, and runs this often. */
void
ml_charge_times(struct ml_offer *offer, float times, struct ml_work work);

static inline void
ml_charge(struct ml_offer *offer, const struct ml_array_access *access, struct ml_work work)
{
   ml_charge_times(offer, access->frequency, work);
}

/* Instructions that compute on the index run on the unit that holds it. */
static inline struct ml_work
ml_index_work(const struct ml_array_access *access, unsigned ops)
{
   const float count = (float)ops * access->share;
   return access->divergent ? (struct ml_work){.vector = count} : (struct ml_work){.scalar = count};
}

/* Instructions that move the array's values, on the unit that holds them. */
static inline struct ml_work
ml_register_work(const struct ml_array *array, float count)
{
   return array->uniform ? (struct ml_work){.scalar = count} : (struct ml_work){.vector = count};
}

/* These two hold until the first home rewrites its accesses. */

static inline bool
ml_is_in(const struct ml_array_access *access, nir_cf_node *node)
{
   return nir_cf_node_cf_tree_first(node)->index <= access->block &&
          access->block <= nir_cf_node_cf_tree_last(node)->index;
}

/* How often a block, an if or a loop is entered. */
static inline float
ml_node_frequency(nir_cf_node *node)
{
   return ml_block_frequency(
      nir_cf_node_as_block(node->type == nir_cf_node_block ? node : nir_cf_node_prev(node)));
}

/* One memory instruction for an access, with the wait for its result. */
void
ml_add_memory_work(struct ml_work *work, const struct ml_array_access *access, unsigned latency);

/* stock.c: whether stock puts the array into scratch memory, as opposed to registers. */
bool
ml_stock_uses_scratch(const struct ml_array *array);

/* relative.c: whether registers could hold the array and be indexed, whatever its length. */
bool
ml_suits_relative(const struct ml_arrays_state *state, const struct ml_array *array);

/* selects.c, for the homes that are built on registers */

/* values[choice]. A loose choice is one from ml_build_loose_choice(). */
nir_def *
ml_build_select(nir_builder *b, nir_def *choice, bool loose, nir_def **values, unsigned count);

/* Whether choice, which may be loose, picks this one of count. */
nir_def *
ml_build_is_chosen(nir_builder *b, nir_def *choice, unsigned which, unsigned count);

/* The tests of the choice that ml_build_select() makes, in instructions. */
unsigned
ml_select_tests(unsigned count);

/* The VGPRs that the array takes with a register for each element. */
unsigned
ml_unpacked_vgprs(const struct ml_array *array);

/* New variables, which become SSA values once the pass is done. */
nir_variable **
ml_create_registers(struct ml_arrays_state *state, const struct glsl_type *type, unsigned count);

/* memory.c, for the homes in LDS and scratch */

/* The bits that a component takes in memory: 8, 16, 32 or 64. */
unsigned
ml_memory_bits(const struct ml_array *array);

/* The bytes from one element to the next: 1, 2 or a multiple of 4. */
unsigned
ml_element_size(const struct ml_array *array);

/* The rows of LDS that this many elements take. */
unsigned
ml_lds_rows(const struct ml_array *array, unsigned elements);

/* Where an element lies, for this invocation. */
struct ml_slot {
   bool in_lds;
   nir_def *offset;
   /* From one dword of the element to the next. */
   unsigned dword_stride;
};

struct ml_slot
ml_lds_slot(struct ml_arrays_state *state, const struct ml_array *array, unsigned first_row,
            nir_def *element);

nir_def *
ml_load_slot(nir_builder *b, const struct ml_array *array, struct ml_slot slot);

void
ml_store_slot(nir_builder *b, const struct ml_array *array, struct ml_slot slot,
              const struct ml_array_access *store);

/* The work of one access in LDS. */
struct ml_work
ml_lds_work(const struct ml_array *array, const struct ml_array_access *access);

#endif
