/* SPDX-License-Identifier: MIT */

/* Replaces a load by an earlier one of the same place, and removes a store that a later one of the
 * same place overwrites.
 *
 * NIR does both only up to the next store or load that it cannot tell apart, and in Vulkan it can
 * tell no two bindings apart. The clobber queries can.
 *
 * A stored value is never forwarded to a load: out of range, or through a null descriptor, the
 * store is dropped and the load gives zero, and an image converts the value to its format.
 */

#include "loads.h"

/* How far a store looks for the one that overwrites it, in instructions. */
#define DEAD_STORE_WINDOW 256

static uint32_t
hash_value(nir_scalar value)
{
   if (!value.def)
      return 0;
   value = nir_scalar_chase_movs(value);
   if (nir_scalar_is_undef(value))
      return 0;
   return nir_scalar_is_const(value) ? nir_scalar_as_uint(value)
                                     : value.def->index * 31 + value.comp;
}

static uint32_t
hash_place(const void *key)
{
   const struct ml_access *access = key;
   uint32_t parts[8] = {access->resource.id, access->base, hash_value(access->address),
                        hash_value(access->offset)};
   for (unsigned i = 0; i < access->coord_components; i++)
      parts[4 + i] = hash_value(nir_get_scalar(access->coord, i));
   return _mesa_hash_data(parts, sizeof(parts));
}

/* Both have the coordinate, the sample and the level as sources 1 to 3. */
static bool
same_texel(const struct ml_access *a, const struct ml_access *b)
{
   const nir_intrinsic_instr *first = nir_instr_as_intrinsic(a->instr);
   const nir_intrinsic_instr *second = nir_instr_as_intrinsic(b->instr);
   if (!ml_same_intrinsic(first, second))
      return false;

   for (unsigned src = 1; src <= 3; src++) {
      for (unsigned i = 0; i < (src == 1 ? a->coord_components : 1); i++) {
         if (!ml_same_value(nir_get_scalar(first->src[src].ssa, i),
                            nir_get_scalar(second->src[src].ssa, i)))
            return false;
      }
   }
   return true;
}

static bool
same_place(const void *key_a, const void *key_b)
{
   const struct ml_access *a = key_a, *b = key_b;
   if (nir_instr_as_intrinsic(a->instr)->intrinsic != nir_instr_as_intrinsic(b->instr)->intrinsic ||
       !ml_same_descriptor(a, b, ML_ALL_COMMON_VALUES))
      return false;
   if (a->space == ML_IMAGE)
      return same_texel(a, b);
   return a->base == b->base && ml_same_value(a->address, b->address) &&
          ml_same_value(a->offset, b->offset);
}

/* Loads that NIR may reorder are left to its common subexpression elimination. */
static bool
is_candidate(const struct memlift_context *ctx, nir_instr *instr, struct ml_access *access)
{
   return ml_access_of(instr, access) && access->space != ML_CONSTANT && ml_is_plain(access) &&
          ml_is_enabled(ctx, access) && (access->size || access->coord) &&
          !(access->qualifiers & (ACCESS_CAN_REORDER | ACCESS_SPARSE));
}

static bool
holds_value(const struct ml_access *first, const struct ml_access *second)
{
   const nir_def *have = nir_instr_def(first->instr), *want = nir_instr_def(second->instr);
   /* A sparse load has its residency last, and a wider load may be out of range as a whole. */
   if (have->bit_size != want->bit_size || have->num_components != want->num_components)
      return false;

   /* After a loop, lanes would hold the values of different iterations. */
   nir_loop *loop = ml_loop_of(first->instr->block);
   return nir_block_dominates(first->instr->block, second->instr->block) &&
          (!loop || second->instr->index < nir_loop_last_block(loop)->end_ip);
}

/* The first value must stay live to the end of any loop that only the second load is in. */
static unsigned
end_of_use(const struct ml_access *first, const struct ml_access *second)
{
   unsigned end = second->instr->index;
   for (nir_loop *loop = ml_loop_of(second->instr->block); loop != ml_loop_of(first->instr->block);
        loop = ml_loop_of(nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node))))
      end = nir_loop_last_block(loop)->end_ip;
   return end;
}

static bool
merge_load(struct ml_loads *loads, const struct ml_access *first, const struct ml_access *second,
           bool apply)
{
   const struct ml_site site = ml_site_of(second, "merge");
   const struct memlift_context *ctx = loads->ctx;

   nir_instr *clobber = ml_find_clobber(loads->clobbers, second, first->instr, second->instr);
   if (clobber) {
      if (apply)
         ml_report_clobber(ctx, site, "is loaded again", clobber);
      return false;
   }
   if (!apply)
      return true;

   ml_loads_measure(loads);
   nir_def *value = nir_instr_def(first->instr);
   if (!ml_budget_reserve(&loads->budget, first->instr->index, end_of_use(first, second),
                          ml_def_registers(&ctx->target, value))) {
      ml_report(ctx, site, false, "is loaded again: keeping the value would cost a wave");
      return false;
   }

   ml_report(ctx, site, true, "reuses an earlier load of the same place");
   nir_def_replace(nir_instr_def(second->instr), value);
   return true;
}

bool
ml_merge_repeated_loads(struct ml_loads *loads, bool apply)
{
   /* The last load of each place. */
   struct set *seen = _mesa_set_create(NULL, hash_place, same_place);
   bool progress = false;

   nir_foreach_block(block, loads->impl) {
      nir_foreach_instr_safe(instr, block) {
         struct ml_access load;
         if (!is_candidate(loads->ctx, instr, &load) || load.writes)
            continue;

         const struct set_entry *earlier = _mesa_set_search(seen, &load);
         if (earlier)
            nir_metadata_require(loads->impl, nir_metadata_dominance);
         if (earlier && holds_value(earlier->key, &load) &&
             merge_load(loads, earlier->key, &load, apply))
            progress = true;
         else
            _mesa_set_add(seen, ralloc_memdup(seen, &load, sizeof(load)));
      }
   }

   _mesa_set_destroy(seen, NULL);
   return progress;
}

static bool
overwrites(const struct ml_access *later, const struct ml_access *store)
{
   /* At the edge of a buffer, a store of another size may be dropped where this one is not. */
   return later->writes && ml_is_plain(later) && later->size == store->size &&
          same_place(later, store) &&
          nir_intrinsic_write_mask(nir_instr_as_intrinsic(later->instr)) ==
             nir_intrinsic_write_mask(nir_instr_as_intrinsic(store->instr)) &&
          nir_instr_as_intrinsic(later->instr)->num_components ==
             nir_instr_as_intrinsic(store->instr)->num_components;
}

/* Within a block, the same lanes run both stores. */
static bool
is_dead(struct ml_loads *loads, const struct ml_access *store)
{
   nir_instr *instr = nir_instr_next(store->instr);
   for (unsigned i = 0; instr && i < DEAD_STORE_WINDOW; i++, instr = nir_instr_next(instr)) {
      if (instr->type == nir_instr_type_alu)
         continue;
      if (ml_effects_of(instr) & ~ML_WRITES)
         return false;

      struct ml_access later;
      if (!ml_access_of(instr, &later))
         continue;
      if (overwrites(&later, store))
         return true;
      if (later.reads && ml_accesses_alias(loads->clobbers, &later, store, ML_ALL_COMMON_VALUES))
         return false;
   }
   return false;
}

bool
ml_remove_dead_stores(struct ml_loads *loads, bool apply)
{
   bool progress = false;
   nir_foreach_block(block, loads->impl) {
      nir_foreach_instr_safe(instr, block) {
         struct ml_access store;
         if (!is_candidate(loads->ctx, instr, &store) || !store.writes || !store.size ||
             !is_dead(loads, &store))
            continue;
         if (!apply)
            return true;

         ml_report(loads->ctx, ml_site_of(&store, "dead-store"), true,
                   "is removed: a later store overwrites it before anything can read it");
         nir_instr_remove(instr);
         progress = true;
      }
   }
   return progress;
}
