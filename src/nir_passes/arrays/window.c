/* SPDX-License-Identifier: MIT */

/* The home "window": the array stays in scratch memory, but elements that are used again and again,
 * such as a[i] and a[i + 1], are kept in registers meanwhile.
 *
 * This happens within a region: consecutive control flow that no jump leaves, and in which all
 * indices are constant distances apart. So it is known which accesses touch the same element.
 * A cell holds one element. It is loaded before its first access, and stored after its last.
 */

#include "../alias.h"
#include "home.h"
#include "nir_deref.h"
#include "nir_loop_analyze.h"

/* In one region. */
#define MAX_CELLS 32
/* The accesses to each member that are searched for an earlier use of an index. */
#define MAX_LOOK_BACK 64

struct cell {
   /* Its first and last access, and the nodes of the region that they are in. */
   const struct ml_array_access *first, *last;
   nir_cf_node *first_node, *last_node;

   /* The first access has the index base + distance. */
   nir_def *base;
   uint32_t distance;

   bool is_read, is_written;
   float frequency;
   nir_variable *value;
};

struct window {
   /* Of struct cell *. */
   struct util_dynarray cells;
   /* By access. NULL for one that goes to memory. */
   struct cell **cell_of;
};

/* A region's accesses run from first to before end. */
struct region {
   const struct ml_array_access *first, *end;
   nir_cf_node *start;
};

static nir_def *
index_of(const struct ml_array_access *access)
{
   return access->subscripts[0].deref->arr.index.ssa;
}

static bool
find_distance(const struct ml_array_access *from, const struct ml_array_access *to,
              uint32_t *distance)
{
   uint64_t difference = 0;
   if (to->num_subscripts != 1 || nir_deref_instr_parent(to->subscripts[0].deref)->type !=
                                     nir_deref_instr_parent(from->subscripts[0].deref)->type)
      return false;
   if (index_of(to) != index_of(from) &&
       !ml_constant_difference(nir_get_scalar(index_of(to), 0), nir_get_scalar(index_of(from), 0),
                               &difference))
      return false;
   *distance = difference;
   return true;
}

/* Takes in the nodes from region->start on. A block can be taken in part. */
static void
extend(const struct ml_array *array, struct region *region)
{
   const struct ml_array_access *next = region->first, *end = util_dynarray_end(&array->accesses);
   region->end = next;

   for (nir_cf_node *node = region->start; node; node = nir_cf_node_next(node)) {
      const bool is_block = node->type == nir_cf_node_block;
      if (!is_block && contains_other_jump(node, NULL))
         return;

      for (uint32_t distance; next < end && ml_is_in(next, node); next++) {
         if (is_block)
            region->end = next;
         if (!find_distance(region->first, next, &distance))
            return;
      }
      region->end = next;
   }
}

/* The longest region that starts with an access, outside as many loops as it can be. */
static struct region
find_region(const struct ml_array *array, const struct ml_array_access *first)
{
   struct region region = {first, .start = &first->intrin->instr.block->cf_node};
   extend(array, &region);

   for (nir_cf_node *node = region.start->parent; node->parent; node = node->parent) {
      if (nir_def_block(index_of(first))->index >= nir_cf_node_cf_tree_first(node)->index ||
          (first != util_dynarray_begin(&array->accesses) && ml_is_in(first - 1, node)))
         break;

      struct region outer = {first, .start = node};
      extend(array, &outer);
      if (outer.end < region.end)
         break;
      if (outer.end > region.end || node->type == nir_cf_node_loop)
         region = outer;
   }
   return region;
}

/* Whether the shader has certainly used the access's index, in any member of the variable, before
 * it gets to a node. Otherwise the index may be out of range where the access does not run, and
 * storing the cell would then overwrite another element.
 */
static bool
is_used_before(const struct ml_arrays_state *state, const struct ml_array *array,
               const struct ml_array_access *access, nir_cf_node *node)
{
   nir_block *start = nir_cf_node_cf_tree_first(node);
   util_dynarray_foreach(&state->arrays, struct ml_array *, member) {
      if ((*member)->var != array->var)
         continue;
      unsigned budget = MAX_LOOK_BACK;
      util_dynarray_foreach_reverse(&(*member)->accesses, struct ml_array_access, other) {
         if (other->block >= start->index)
            continue;
         if (!budget--)
            break;

         uint32_t distance;
         if (nir_block_dominates(other->intrin->instr.block, start) &&
             find_distance(access, other, &distance) && distance == 0)
            return true;
      }
   }
   return false;
}

/* A number that is the same for two accesses of a region if and only if their subscripts are. */
static uint64_t
element_key(const struct region *region, const struct ml_array_access *access)
{
   const struct ml_subscript *subscript = &access->subscripts[0];
   const uint64_t constant_part = access->first - subscript->min * subscript->stride;
   uint32_t distance = 0;
   find_distance(region->first, access, &distance);
   return constant_part << 32 | distance;
}

static bool
stores_whole_element(const struct ml_array *array, const struct ml_array_access *access)
{
   return access->is_store &&
          nir_intrinsic_write_mask(access->intrin) == nir_component_mask(array->components);
}

static struct cell
start_cell(const struct ml_array *array, const struct region *region,
           const struct ml_array_access *access, nir_cf_node *node)
{
   struct cell cell = {
      .first = access,
      .first_node = node,
      .base = index_of(region->first),
      .is_read = node->type != nir_cf_node_block || !stores_whole_element(array, access),
   };
   find_distance(region->first, access, &cell.distance);
   return cell;
}

static bool
is_worth_keeping(const struct ml_arrays_state *state, const struct ml_array *array,
                 const struct cell *cell)
{
   const float transfers = (float)(cell->is_read + cell->is_written);
   return cell->frequency > transfers * ml_node_frequency(cell->first_node) &&
          (!cell->is_written || cell->first_node->type == nir_cf_node_block ||
           is_used_before(state, array, cell->first, cell->first_node));
}

/* Returns the number of cells that the region gets. */
static unsigned
plan_region(struct ml_arrays_state *state, const struct ml_array *array,
            const struct region *region, struct window *window)
{
   struct cell *cells[MAX_CELLS];
   uint64_t keys[MAX_CELLS];
   unsigned count = 0, kept = 0;

   nir_cf_node *node = region->start;
   for (const struct ml_array_access *access = region->first; access < region->end; access++) {
      while (!ml_is_in(access, node))
         node = nir_cf_node_next(node);

      const uint64_t key = element_key(region, access);
      unsigned i = 0;
      while (i < count && keys[i] != key)
         i++;
      if (i == MAX_CELLS)
         continue;
      if (i == count) {
         keys[count++] = key;
         cells[i] = ralloc(window, struct cell);
         *cells[i] = start_cell(array, region, access, node);
      }

      cells[i]->last = access;
      cells[i]->last_node = node;
      cells[i]->is_written |= access->is_store;
      cells[i]->frequency += access->frequency;
      window->cell_of[ml_access_number(array, access)] = cells[i];
   }

   for (unsigned i = 0; i < count; i++) {
      if (is_worth_keeping(state, array, cells[i])) {
         util_dynarray_append(&window->cells, cells[i]);
         kept++;
         continue;
      }
      for (const struct ml_array_access *each = cells[i]->first; each <= cells[i]->last; each++) {
         if (window->cell_of[ml_access_number(array, each)] == cells[i])
            window->cell_of[ml_access_number(array, each)] = NULL;
      }
   }
   return kept;
}

static void
charge_memory(struct ml_offer *offer, const struct ml_array_access *access)
{
   struct ml_work work = ml_index_work(access, access->num_subscripts + ml_choice_ops(access));
   ml_add_memory_work(&work, access, ML_VMEM_LATENCY);
   ml_charge(offer, access, work);
}

static void
charge_cell(struct ml_offer *offer, const struct cell *cell)
{
   struct ml_array_access transfer = *cell->first;
   transfer.frequency = ml_node_frequency(cell->first_node);
   transfer.is_store = false;
   transfer.waits = cell->first->waits || cell->first->is_store;
   if (cell->is_read)
      charge_memory(offer, &transfer);
   if (cell->is_written)
      ml_charge(offer, &transfer, (struct ml_work){.memory = 1});
}

static void
offer_window(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   if (!ml_stock_uses_scratch(array))
      return;

   const struct ml_array_access *next = util_dynarray_begin(&array->accesses);
   const struct ml_array_access *end = util_dynarray_end(&array->accesses);
   struct window *window = rzalloc(state->mem_ctx, struct window);
   util_dynarray_init(&window->cells, window);
   window->cell_of = rzalloc_array(window, struct cell *, end - next);

   unsigned most_cells = 0;
   while (next < end) {
      if (next->num_subscripts != 1) {
         next++;
         continue;
      }
      const struct region region = find_region(array, next);
      const unsigned cells = plan_region(state, array, &region, window);
      most_cells = MAX2(most_cells, cells);
      next = region.end;
   }
   if (!most_cells)
      return;

   struct ml_offer *offer = ml_add_offer(placement, &ml_window_home);
   offer->data = window;
   offer->vgprs = most_cells * ml_element_dwords(array);
   util_dynarray_foreach(&window->cells, struct cell *, cell)
      charge_cell(offer, *cell);
   ml_foreach_access(access, array) {
      if (!window->cell_of[ml_access_number(array, access)])
         charge_memory(offer, access);
      else if (access->is_store)
         ml_charge(offer, access, (struct ml_work){.vector = (float)ml_element_dwords(array)});
   }
}

/* The access's element, with each subscript clamped. Unless it is NULL, index is the only one. */
static nir_deref_instr *
build_deref(nir_builder *b, const struct ml_array_access *access, nir_def *index)
{
   nir_deref_path path;
   nir_deref_path_init(&path, nir_src_as_deref(access->intrin->src[0]), NULL);
   nir_deref_instr *deref = nir_build_deref_var(b, path.path[0]->var);
   const struct ml_subscript *subscript = access->subscripts;

   for (nir_deref_instr **step = &path.path[1]; *step; step++) {
      if ((*step)->deref_type == nir_deref_type_struct) {
         deref = nir_build_deref_struct(b, deref, (*step)->strct.index);
      } else if (nir_src_is_const((*step)->arr.index)) {
         deref = nir_build_deref_array_imm(b, deref, nir_src_as_int((*step)->arr.index));
      } else {
         nir_def *value = index ? index : (*step)->arr.index.ssa;
         if (index || subscript->needs_clamp)
            value = ml_build_clamp(b, value, 0, glsl_get_length(deref->type) - 1);
         deref = nir_build_deref_array(b, deref, value);
         subscript++;
      }
   }
   nir_deref_path_finish(&path);
   return deref;
}

static void
begin_window(struct ml_arrays_state *state, const struct ml_array *array, struct ml_offer *offer)
{
   const struct window *window = offer->data;
   util_dynarray_foreach(&window->cells, struct cell *, each) {
      struct cell *cell = *each;
      cell->value = ml_create_registers(state, array->element_type, 1)[0];

      nir_builder b = nir_builder_at(cell->first_node->type == nir_cf_node_block
                                        ? nir_before_instr(&cell->first->intrin->instr)
                                        : nir_before_cf_node(cell->first_node));
      nir_def *index = nir_iadd_imm(&b, cell->base, cell->distance);
      if (cell->is_read)
         nir_store_var(&b, cell->value, nir_load_deref(&b, build_deref(&b, cell->first, index)),
                       ~0);

      b.cursor = cell->last_node->type == nir_cf_node_block
                    ? nir_after_instr(&cell->last->intrin->instr)
                    : nir_after_cf_node_and_phis(cell->last_node);
      if (cell->is_written)
         nir_store_deref(&b, build_deref(&b, cell->first, index), nir_load_var(&b, cell->value),
                         ~0);
   }
}

static nir_deref_instr *
build_place(nir_builder *b, const struct ml_array *array, const struct window *window,
            const struct ml_array_access *access)
{
   const struct cell *cell = window->cell_of[ml_access_number(array, access)];
   return cell ? nir_build_deref_var(b, cell->value) : build_deref(b, access, NULL);
}

static nir_def *
load_window(struct ml_arrays_state *state, const struct ml_array *array,
            const struct ml_offer *offer, const struct ml_array_access *access)
{
   return nir_load_deref(&state->b, build_place(&state->b, array, offer->data, access));
}

static void
store_window(struct ml_arrays_state *state, const struct ml_array *array,
             const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_store_deref(&state->b, build_place(&state->b, array, offer->data, access),
                   ml_stored_value(access), nir_intrinsic_write_mask(access->intrin));
}

const struct ml_home ml_window_home = {
   .name = "window",
   .description = "in scratch memory, with the elements in use kept in registers",
   .offer = offer_window,
   .begin = begin_window,
   .load = load_window,
   .store = store_window,
};
