/* SPDX-License-Identifier: MIT */

/* The home "source", for an array that only ever holds one of a few constant tables.
 *
 * The tables go into the shader's constant data. A run of stores then only sets a variable to the
 * offset of its table, and a load reads there. Mesa does this itself where there is one table.
 *
 * A loop would wait for such a load in every iteration. So a table that is the same for the whole
 * wave can instead be fetched once, ahead of the loop, into an array that is left to stock.
 */

#include "home.h"
#include "nir_constant_expressions.h"

/* A run of stores may choose between tables by this many conditions. */
#define MAX_CONDITIONS  3
#define MAX_FILLS       32
#define MAX_DEPTH       4
#define MAX_TABLE_BYTES 16384

/* The instructions that make a descriptor for the constant data. */
#define DESCRIPTOR_OPS 4

/* Stores in one block, with no load between them. */
struct fill {
   const struct ml_array_access *first, *last;
   /* By element, then component. Without a def where the fill stores nothing. */
   nir_scalar *values;
   nir_scalar conditions[MAX_CONDITIONS];
   unsigned num_conditions;
   /* Where its tables start, one for each outcome of the conditions. */
   unsigned offset;
};

struct tables {
   struct fill fills[MAX_FILLS];
   unsigned num_fills;
   uint8_t *data;
   unsigned size;

   /* Where data went in the shader's constants, and the offset of the current table in it. */
   unsigned base;
   nir_variable *current;
   /* Where the current table is fetched to, if it is. */
   nir_variable *fetched;
};

static const struct ml_home fetched_table_home;

static unsigned
component_size(const struct ml_array *array)
{
   return array->bit_size == 1 ? 4 : array->bit_size / 8;
}

static unsigned
table_size(const struct ml_array *array)
{
   return align(array->length * array->components * component_size(array), 4);
}

static bool
evaluate_condition(struct fill *fill, nir_scalar condition, unsigned outcomes,
                   nir_const_value *result)
{
   unsigned i = 0;
   while (i < fill->num_conditions && !nir_scalar_equal(fill->conditions[i], condition))
      i++;
   if (i == MAX_CONDITIONS)
      return false;

   fill->conditions[i] = condition;
   fill->num_conditions = MAX2(fill->num_conditions, i + 1);
   *result = nir_const_value_for_bool(outcomes & BITFIELD_BIT(i), 1);
   return true;
}

/* The source of a phi that follows an if, for one outcome of the fill's conditions. */
static bool
follow_phi(struct fill *fill, nir_scalar *value, unsigned outcomes)
{
   nir_phi_instr *phi = nir_def_as_phi(value->def);
   nir_cf_node *before = nir_cf_node_prev(&phi->instr.block->cf_node);
   if (!before || before->type != nir_cf_node_if || exec_list_length(&phi->srcs) != 2)
      return false;

   nir_if *branch = nir_cf_node_as_if(before);
   nir_const_value taken;
   if (!evaluate_condition(fill, nir_scalar_resolved(branch->condition.ssa, 0), outcomes, &taken))
      return false;

   nir_block *last = taken.b ? nir_if_last_then_block(branch) : nir_if_last_else_block(branch);
   *value = nir_scalar_resolved(nir_phi_get_src_from_block(phi, last)->src.ssa, value->comp);
   return true;
}

/* What a value is for one outcome of the fill's conditions, to which this adds those it meets.
 * These are the operations that NIR makes of a choice between constants; all of them are exact.
 */
static bool
evaluate(struct fill *fill, nir_scalar value, unsigned outcomes, unsigned depth,
         nir_const_value *result)
{
   value = nir_scalar_chase_movs(value);
   if (nir_scalar_is_const(value)) {
      *result = nir_scalar_as_const_value(value);
      return true;
   }
   if (value.def->bit_size == 1)
      return evaluate_condition(fill, value, outcomes, result);
   if (depth < MAX_DEPTH && nir_def_is_phi(value.def))
      return follow_phi(fill, &value, outcomes) &&
             evaluate(fill, value, outcomes, depth + 1, result);
   if (depth == MAX_DEPTH || !nir_scalar_is_alu(value))
      return false;

   const nir_op op = nir_scalar_alu_op(value);
   const bool from_bool =
      nir_op_infos[op].is_conversion && nir_op_infos[op].input_types[0] == nir_type_bool;
   if (op != nir_op_bcsel && op != nir_op_ineg && op != nir_op_iadd && op != nir_op_fneg &&
       !from_bool)
      return false;

   nir_const_value operands[3];
   nir_const_value *pointers[] = {&operands[0], &operands[1], &operands[2]};
   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; i++) {
      if (!evaluate(fill, nir_scalar_chase_alu_src(value, i), outcomes, depth + 1, &operands[i]))
         return false;
   }
   *result = (nir_const_value){0};
   nir_eval_const_opcode(op, result, NULL, 1, from_bool ? 1 : value.def->bit_size, pointers, 0);
   return true;
}

static bool
add_store(void *mem_ctx, const struct ml_array *array, struct tables *tables,
          const struct ml_array_access *store)
{
   struct fill *fill = tables->num_fills ? &tables->fills[tables->num_fills - 1] : NULL;
   if (!fill || fill->last != store - 1 ||
       fill->last->intrin->instr.block != store->intrin->instr.block) {
      if (tables->num_fills == MAX_FILLS)
         return false;
      fill = &tables->fills[tables->num_fills++];
      fill->first = store;
      fill->values = rzalloc_array(mem_ctx, nir_scalar, array->length * array->components);
   }
   fill->last = store;

   u_foreach_bit(c, nir_intrinsic_write_mask(store->intrin)) {
      const nir_scalar value = nir_scalar_resolved(ml_stored_value(store), c);
      /* One outcome may lead to further conditions. */
      nir_const_value ignored;
      for (unsigned outcomes = 0; outcomes < 1u << fill->num_conditions; outcomes++) {
         if (!evaluate(fill, value, outcomes, 0, &ignored))
            return false;
      }
      fill->values[store->first * array->components + c] = value;
   }
   return true;
}

static bool
is_within(const nir_block *block, nir_block *first, nir_block *last)
{
   return block->index >= first->index && block->index <= last->index;
}

/* Whether one fill can run, and then the other. */
static bool
may_precede(const struct fill *before, const struct fill *after)
{
   const nir_instr *first = &before->first->intrin->instr;
   const nir_instr *second = &after->first->intrin->instr;
   bool ordered = first->index < second->index;

   for (nir_cf_node *node = second->block->cf_node.parent; node->parent; node = node->parent) {
      if (!is_within(first->block, nir_cf_node_cf_tree_first(node), nir_cf_node_cf_tree_last(node)))
         continue;
      if (node->type == nir_cf_node_loop)
         return true;

      const unsigned else_start = nir_if_first_else_block(nir_cf_node_as_if(node))->index;
      ordered &= (first->block->index < else_start) == (second->block->index < else_start);
   }
   return ordered;
}

/* A component that a fill leaves out keeps its value, which must not depend on the path. If no fill
 * has set it, it is undefined.
 */
static bool
inherit(const struct tables *tables, const bool *precedes, unsigned position,
        nir_const_value *result)
{
   bool found = false;
   *result = (nir_const_value){0};

   for (unsigned i = 0; i < tables->num_fills; i++) {
      const nir_scalar value = tables->fills[i].values[position];
      if (!precedes[i] || !value.def)
         continue;
      if (!nir_scalar_is_const(value))
         return false;

      const nir_const_value constant =
         nir_const_value_for_raw_uint(nir_scalar_as_uint(value), value.def->bit_size);
      if (found && constant.u64 != result->u64)
         return false;
      *result = constant;
      found = true;
   }
   return true;
}

static bool
write_tables(const struct ml_array *array, struct tables *tables, struct fill *fill)
{
   bool precedes[MAX_FILLS] = {0};
   for (unsigned i = 0; i < tables->num_fills; i++)
      precedes[i] = may_precede(&tables->fills[i], fill);

   const unsigned size = component_size(array);
   for (unsigned outcomes = 0; outcomes < 1u << fill->num_conditions; outcomes++) {
      uint8_t *table = &tables->data[fill->offset + outcomes * table_size(array)];

      for (unsigned i = 0; i < array->length * array->components; i++) {
         nir_const_value value;
         if (fill->values[i].def ? !evaluate(fill, fill->values[i], outcomes, 0, &value)
                                 : !inherit(tables, precedes, i, &value))
            return false;

         const uint64_t bits = util_cpu_to_le64(nir_const_value_as_uint(value, array->bit_size));
         memcpy(&table[(size_t)i * size], &bits, size);
      }
   }
   return true;
}

static struct tables *
find_tables(void *mem_ctx, const struct ml_array *array)
{
   if (table_size(array) > MAX_TABLE_BYTES)
      return NULL;
   ml_foreach_access(access, array) {
      if (access->is_store && access->num_subscripts)
         return NULL;
   }

   struct tables *tables = rzalloc(mem_ctx, struct tables);
   ml_foreach_access(access, array) {
      if (access->is_store && !add_store(tables, array, tables, access))
         return NULL;
   }

   for (unsigned i = 0; i < tables->num_fills; i++) {
      tables->fills[i].offset = tables->size;
      tables->size += table_size(array) << tables->fills[i].num_conditions;
   }
   if (!tables->size || tables->size > MAX_TABLE_BYTES)
      return NULL;

   tables->data = rzalloc_size(tables, tables->size);
   for (unsigned i = 0; i < tables->num_fills; i++) {
      if (!write_tables(array, tables, &tables->fills[i]))
         return NULL;
   }
   return tables;
}

/* Where there is a choice of tables, each constant takes an instruction that now goes away. */
static void
credit_fills(struct ml_offer *offer, const struct ml_array *array, const struct tables *tables)
{
   if (ml_stock_uses_scratch(array) || (tables->num_fills == 1 && !tables->fills[0].num_conditions))
      return;

   ml_foreach_access(access, array) {
      if (access->is_store)
         ml_charge(offer, access, ml_register_work(array, -(float)array->components));
   }
}

static nir_cf_node *
outermost_node(const struct ml_array_access *access)
{
   nir_cf_node *node = &access->intrin->instr.block->cf_node;
   while (node->parent->type != nir_cf_node_function)
      node = node->parent;
   return node;
}

static const struct ml_array_access *
first_load(const struct ml_array *array)
{
   ml_foreach_access(access, array) {
      if (!access->is_store)
         return access;
   }
   UNREACHABLE("an indexed table is loaded from");
}

/* The outermost control flow around the first load, if every store comes before it, or NULL. */
static nir_cf_node *
find_fetch_point(const struct ml_array *array, const struct tables *tables)
{
   const struct ml_array_access *load = first_load(array);
   const struct ml_array_access *store = tables->fills[tables->num_fills - 1].last;
   return load > store && outermost_node(load) != outermost_node(store) ? outermost_node(load)
                                                                        : NULL;
}

static void
offer_fetched_table(struct ml_placement *placement, struct tables *tables)
{
   const struct ml_array *array = placement->array;
   if (!array->uniform || array->bit_size != 32 || ml_stock_uses_scratch(array) ||
       !find_fetch_point(array, tables))
      return;

   struct ml_offer *offer = ml_add_offer(placement, &fetched_table_home);
   *offer = *ml_find_offer(placement, &ml_stock_home);
   offer->home = &fetched_table_home;
   offer->data = tables;
   credit_fills(offer, array, tables);

   const unsigned loads = DIV_ROUND_UP(array->length * array->components, NIR_MAX_VEC_COMPONENTS);
   ml_charge_times(offer, 1,
                   (struct ml_work){.scalar = DESCRIPTOR_OPS,
                                    .memory = (float)loads,
                                    .wait = ML_CACHED_SMEM_LATENCY});
}

static void
offer_table(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   struct tables *tables = array->indexed ? find_tables(state->mem_ctx, array) : NULL;
   if (!tables)
      return;

   struct ml_offer *offer = ml_add_offer(placement, &ml_table_home);
   offer->data = tables;
   credit_fills(offer, array, tables);
   ml_foreach_access(load, array) {
      if (load->is_store)
         continue;
      struct ml_work work = ml_index_work(load, ml_choice_ops(load) + 1);
      work.scalar += DESCRIPTOR_OPS;
      ml_add_memory_work(&work, load,
                         array->uniform && !load->divergent ? ML_SMEM_LATENCY : ML_VMEM_LATENCY);
      ml_charge(offer, load, work);
   }

   offer_fetched_table(placement, tables);
}

static void
begin_table(struct ml_arrays_state *state, const struct ml_array *array, struct ml_offer *offer)
{
   struct tables *tables = offer->data;
   nir_shader *shader = state->b.shader;

   tables->base = align(shader->constant_data_size, 8);
   shader->constant_data = rerzalloc_size(shader, shader->constant_data, shader->constant_data_size,
                                          tables->base + tables->size);
   shader->constant_data_size = tables->base + tables->size;
   memcpy((uint8_t *)shader->constant_data + tables->base, tables->data, tables->size);

   tables->current = ml_create_registers(state, glsl_uint_type(), 1)[0];
   nir_store_var(&state->b, tables->current, nir_imm_int(&state->b, 0), 1);
}

static nir_def *
load_table(struct ml_arrays_state *state, const struct ml_array *array,
           const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   const struct tables *tables = offer->data;
   const unsigned size = component_size(array);

   nir_def *offset =
      nir_imul_imm(b, ml_build_element(b, access), (uint64_t)array->components * size);
   offset = nir_iadd(b, offset, nir_load_var(b, tables->current));
   nir_def *value = nir_load_constant(b, array->components, size * 8, offset, .base = tables->base,
                                      .range = tables->size, .align_mul = size);
   return array->bit_size == 1 ? nir_i2b(b, value) : value;
}

/* The current table's dwords. Its offset is valid wherever this runs. */
static void
fetch(nir_builder *b, const struct tables *tables, nir_def **dwords, unsigned total)
{
   /* The mask only shows ACO that it is aligned. */
   nir_def *offset = nir_iand_imm(b, nir_load_var(b, tables->current), ~3u);
   for (unsigned first = 0, count; first < total; first += count) {
      count = 1u << util_logbase2(MIN2(total - first, NIR_MAX_VEC_COMPONENTS));
      nir_def *values = nir_load_constant(b, count, 32, offset, .base = tables->base + 4 * first,
                                          .range = tables->size - 4 * first, .align_mul = 4,
                                          .access = ACCESS_IN_BOUNDS);
      for (unsigned i = 0; i < count; i++)
         dwords[first + i] = nir_channel(b, values, i);
   }
}

static void
begin_fetched_table(struct ml_arrays_state *state, const struct ml_array *array,
                    struct ml_offer *offer)
{
   begin_table(state, array, offer);
   struct tables *tables = offer->data;
   tables->fetched =
      ml_create_registers(state, glsl_array_type(array->element_type, array->length, 0), 1)[0];

   nir_cf_node *node = find_fetch_point(array, tables);
   nir_builder b =
      nir_builder_at(node->type == nir_cf_node_block ? nir_after_phis(nir_cf_node_as_block(node))
                                                     : nir_before_cf_node(node));
   const unsigned total = array->length * array->components;
   nir_def **dwords = ralloc_array(tables, nir_def *, total);
   fetch(&b, tables, dwords, total);
   for (unsigned i = 0; i < array->length; i++, dwords += array->components)
      nir_store_array_var_imm(&b, tables->fetched, i, nir_vec(&b, dwords, array->components), ~0);
}

static nir_def *
load_fetched_table(struct ml_arrays_state *state, const struct ml_array *array,
                   const struct ml_offer *offer, const struct ml_array_access *access)
{
   const struct tables *tables = offer->data;
   return nir_load_array_var(&state->b, tables->fetched,
                             ml_build_loose_element(&state->b, array, access));
}

/* A condition may be computed in one side of an if. On the other side its outcome does not matter.
 */
static nir_def *
carry_condition(struct ml_arrays_state *state, nir_scalar condition)
{
   nir_variable *carrier = ml_create_registers(state, glsl_bool_type(), 1)[0];
   nir_builder b = nir_builder_at(nir_before_impl(state->impl));
   nir_store_var(&b, carrier, nir_imm_false(&b), 1);
   b.cursor = nir_after_instr_and_phis(nir_def_instr(condition.def));
   nir_store_var(&b, carrier, nir_mov_scalar(&b, condition), 1);
   return nir_load_var(&state->b, carrier);
}

static void
store_table(struct ml_arrays_state *state, const struct ml_array *array,
            const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   const struct tables *tables = offer->data;

   for (const struct fill *fill = tables->fills; fill < tables->fills + tables->num_fills; fill++) {
      if (fill->last != access)
         continue;

      nir_def *offset = nir_imm_int(b, (int)fill->offset);
      for (unsigned i = 0; i < fill->num_conditions; i++) {
         nir_def *condition = carry_condition(state, fill->conditions[i]);
         offset = nir_bcsel(b, condition, nir_iadd_imm(b, offset, table_size(array) << i), offset);
      }
      nir_store_var(b, tables->current, offset, 1);
   }
}

const struct ml_home ml_table_home = {
   .name = "source",
   .description = "read from the constant tables that it is a copy of",
   .offer = offer_table,
   .begin = begin_table,
   .load = load_table,
   .store = store_table,
};

static const struct ml_home fetched_table_home = {
   .name = "source",
   .description = "fetched at once from the constant tables that it is a copy of",
   .begin = begin_fetched_table,
   .load = load_fetched_table,
   .store = store_table,
};
