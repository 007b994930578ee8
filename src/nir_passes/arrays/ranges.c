/* SPDX-License-Identifier: MIT */

/* Which elements an access can reach, and how many bits of an array's values matter. */

#include "array.h"

/* How far the search for the values of an array goes through selects and phis. */
#define MAX_VALUE_DEPTH 8
/* How many blocks and branches before a use are searched for a comparison. */
#define MAX_GUARD_DISTANCE 32

struct range {
   uint64_t min, max;
};

/* What the comparisons on the way to a block say of a value. */
struct limits {
   uint64_t unsigned_max;
   int64_t signed_max;
   bool non_negative;
};

static int64_t
signed_max_of(struct ml_known_bits *known, nir_scalar value)
{
   if (nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == nir_op_imin &&
       nir_scalar_is_const(nir_scalar_chase_alu_src(value, 1)))
      return nir_scalar_as_int(nir_scalar_chase_alu_src(value, 1));
   return (int64_t)MIN2(ml_known_bits_of(known, value).max, INT32_MAX);
}

/* Learns from the outcome of a branch's condition. */
static void
learn(struct ml_known_bits *known, struct limits *limits, nir_scalar value, nir_scalar condition,
      bool outcome)
{
   if (!nir_scalar_is_alu(condition))
      return;

   const nir_op op = nir_scalar_alu_op(condition);
   if (op == nir_op_inot) {
      learn(known, limits, value, nir_scalar_chase_alu_src(condition, 0), !outcome);
      return;
   }
   if (op != nir_op_ult && op != nir_op_uge && op != nir_op_ilt && op != nir_op_ige)
      return;

   /* Bring it into the form small < large, or small <= large. */
   const bool strict = outcome == (op == nir_op_ult || op == nir_op_ilt);
   const nir_scalar small = nir_scalar_chase_movs(nir_scalar_chase_alu_src(condition, !strict));
   const nir_scalar large = nir_scalar_chase_movs(nir_scalar_chase_alu_src(condition, strict));
   const bool is_signed = op == nir_op_ilt || op == nir_op_ige;

   if (nir_scalar_equal(small, value)) {
      if (is_signed)
         limits->signed_max = MIN2(limits->signed_max, signed_max_of(known, large) - strict);
      else
         limits->unsigned_max =
            MIN2(limits->unsigned_max, ml_known_bits_of(known, large).max - strict);
   } else if (is_signed && nir_scalar_equal(large, value) && nir_scalar_is_const(small)) {
      limits->non_negative |= nir_scalar_as_int(small) + strict >= 0;
   }
}

/* The first block of one side of an if runs only for that outcome, and so does
 * everything that it dominates. An SSA value cannot change in between.
 */
static struct limits
limits_at(struct ml_known_bits *known, nir_scalar value, nir_block *block)
{
   struct limits limits = {UINT32_MAX, INT32_MAX, false};
   for (unsigned i = 0; block && i < MAX_GUARD_DISTANCE; block = block->imm_dom, i++) {
      nir_if *branch = block->imm_dom ? nir_block_get_following_if(block->imm_dom) : NULL;
      if (!branch || block->cf_node.parent != &branch->cf_node)
         continue;
      learn(known, &limits, value, nir_scalar_resolved(branch->condition.ssa, 0),
            block == nir_if_first_then_block(branch));
   }
   return limits;
}

/* Whether a phi starts at a number that is not negative, and only grows where it cannot wrap. */
static bool
counts_up(struct ml_known_bits *known, nir_scalar value)
{
   if (!nir_def_is_phi(value.def))
      return false;

   nir_foreach_phi_src(src, nir_def_as_phi(value.def)) {
      const nir_scalar next = nir_scalar_resolved(src->src.ssa, value.comp);
      if (ml_known_bits_of(known, next).max <= INT32_MAX)
         continue;
      if (!nir_scalar_is_alu(next) || nir_scalar_alu_op(next) != nir_op_iadd ||
          !nir_scalar_equal(nir_scalar_chase_alu_src(next, 0), value))
         return false;

      const uint64_t step = ml_known_bits_of(known, nir_scalar_chase_alu_src(next, 1)).max;
      if (limits_at(known, value, src->pred).signed_max + (int64_t)step > INT32_MAX)
         return false;
   }
   return true;
}

/* The unsigned range of a value in the invocations that run a block. */
static struct range
range_at(struct ml_known_bits *known, nir_scalar value, nir_block *block)
{
   value = nir_scalar_chase_movs(value);
   const struct ml_bits bits = ml_known_bits_of(known, value);
   if (value.def->bit_size != 32 || bits.min == bits.max)
      return (struct range){bits.min, bits.max};

   const struct limits limits = limits_at(known, value, block);
   uint64_t max = MIN2(bits.max, limits.unsigned_max);
   if (limits.signed_max >= 0 &&
       (max <= INT32_MAX || limits.non_negative || counts_up(known, value)))
      max = MIN2(max, (uint64_t)limits.signed_max);
   return (struct range){MIN2(bits.min, max), max};
}

uint64_t
ml_max_at(struct ml_known_bits *known, nir_scalar value, nir_block *block)
{
   return range_at(known, value, block).max;
}

static void
find_reach(struct ml_known_bits *known, struct ml_array_access *access)
{
   access->count = 1;
   access->step =
      access->num_subscripts ? access->subscripts[access->num_subscripts - 1].stride : 1;

   for (unsigned i = 0; i < access->num_subscripts; i++) {
      struct ml_subscript *subscript = &access->subscripts[i];
      const nir_scalar index = nir_get_scalar(subscript->deref->arr.index.ssa, 0);
      const struct range range = range_at(known, index, access->intrin->instr.block);

      if (range.max <= subscript->max) {
         subscript->min = range.min;
         subscript->max = range.max;
         subscript->needs_clamp = false;
      }
      access->first += subscript->min * subscript->stride;
      access->count += (subscript->max - subscript->min) * (subscript->stride / access->step);
   }
}

struct value_search {
   struct ml_known_bits *known;
   /* The loads of the array, and the selects and phis that have been visited. */
   struct set *seen;
};

/* The bits of a stored value. One that comes out of the array fits in it again. */
static unsigned
bits_of(struct value_search *search, nir_scalar value, nir_block *block, unsigned depth)
{
   value = nir_scalar_chase_movs(value);
   if (nir_scalar_is_undef(value) || _mesa_set_search(search->seen, value.def))
      return 0;

   const bool is_select = nir_scalar_is_alu(value) && nir_scalar_alu_op(value) == nir_op_bcsel;
   if (depth == MAX_VALUE_DEPTH || value.def->num_components > 1 ||
       !(is_select || nir_def_is_phi(value.def)))
      return util_last_bit64(range_at(search->known, value, block).max);

   /* A visit holds for every use, so it takes nothing from the branches around this one. */
   const unsigned here = util_last_bit64(range_at(search->known, value, block).max);
   if (here < value.def->bit_size)
      return here;
   _mesa_set_add(search->seen, value.def);

   unsigned bits = 0;
   if (is_select) {
      for (unsigned i = 1; i < 3; i++) {
         const nir_scalar side = nir_scalar_chase_alu_src(value, i);
         const unsigned side_bits = bits_of(search, side, nir_def_block(value.def), depth + 1);
         bits = MAX2(bits, side_bits);
      }
   } else {
      nir_foreach_phi_src(src, nir_def_as_phi(value.def)) {
         const nir_scalar source = nir_get_scalar(src->src.ssa, 0);
         const unsigned source_bits = bits_of(search, source, src->pred, depth + 1);
         bits = MAX2(bits, source_bits);
      }
   }
   return bits;
}

static unsigned
stored_bits(struct ml_known_bits *known, const struct ml_array *array)
{
   struct value_search search = {known, _mesa_pointer_set_create(NULL)};
   ml_foreach_access(access, array) {
      if (!access->is_store)
         _mesa_set_add(search.seen, &access->intrin->def);
   }

   unsigned bits = 1;
   ml_foreach_access(access, array) {
      if (!access->is_store || bits == array->bit_size)
         continue;
      u_foreach_bit(c, nir_intrinsic_write_mask(access->intrin)) {
         const nir_scalar value = nir_get_scalar(ml_stored_value(access), c);
         const unsigned value_bits = bits_of(&search, value, access->intrin->instr.block, 0);
         bits = MAX2(bits, value_bits);
      }
   }
   _mesa_set_destroy(search.seen, NULL);
   return bits;
}

void
ml_find_ranges(struct ml_known_bits *known, struct ml_array *array)
{
   ml_foreach_access(access, array)
      find_reach(known, access);
   array->value_bits = array->bit_size == 1 ? 1 : stored_bits(known, array);
}
