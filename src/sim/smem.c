/* SPDX-License-Identifier: MIT
 *
 * Scalar loads, and a scalar cache that never evicts: nothing keeps it coherent with stores, so a
 * line stays as it was first read until something invalidates it.
 */

#include "access.h"
#include "descriptor.h"

static struct sim_lines cache;

void
sim_invalidate_scalar_cache(void)
{
   sim_lines_clear(&cache);
}

/* An early load gets ahead of the stores that are on their way, and a late one lets them arrive. */
static const uint8_t *
through_cache(struct sim_run *run, uint8_t *host, bool early)
{
   const uint8_t *cached = sim_lines_find(&cache, host);
   if (cached)
      return cached;

   const unsigned offset = (uintptr_t)host % SIM_LINE_SIZE;
   uint8_t *line = sim_lines_keep(&cache, host - offset);
   const uint8_t *before = sim_lines_find(&run->before_stores, host - offset);
   if (before && early)
      memcpy(line, before, SIM_LINE_SIZE);
   else
      sim_lines_drop(&run->before_stores, host);
   return line + offset;
}

void
sim_perform_scalar_load(struct sim_wave *wave, const struct sim_access *access)
{
   struct sim_run *run = wave->run;
   uint8_t *const *hosts = access->host[0];

   for (unsigned i = 0; run->hostile && access->instr->mem.glc && i < access->pieces; i++)
      sim_lines_drop(&cache, hosts[i]);

   for (unsigned i = 0; i < access->pieces; i++) {
      uint32_t value = 0;
      if (hosts[i])
         memcpy(&value, run->hostile ? through_cache(run, hosts[i], access->early) : hosts[i], 4);
      sim_write_sgprs(wave, (struct sim_operand){access->instr->dst.reg + i, 1}, value);
   }
}

static void
locate_dwords(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access)
{
   const struct sim_instr *instr = &step->instr;
   uint64_t base, size = UINT64_MAX;

   /* Each term loses its two low bits before they are added. */
   const uint64_t whole = ~UINT64_C(3);
   uint64_t offset =
      ((uint32_t)sim_read_source(wave, step, SIM_SRC_OFFSET) & whole) + (instr->mem.offset & whole);
   if (instr->op->flags & SIM_OP_BUFFER) {
      const struct sim_buffer buffer = sim_read_buffer(&wave->sgprs[instr->src[SIM_SRC_BASE].reg]);
      base = buffer.va;
      size = (uint64_t)buffer.num_records * MAX2(buffer.stride, 1);
   } else {
      base = sim_read_source(wave, step, SIM_SRC_BASE);
   }

   for (unsigned i = 0; i < access->pieces; i++, offset += 4) {
      const uint64_t va = (base & whole) + offset;
      const bool in_range = size == UINT64_MAX || offset < size;
      access->host[0][i] = in_range ? sim_locate(wave, step, access, va) : NULL;
   }
}

void
sim_run_smem(struct sim_wave *wave, const struct sim_step *step)
{
   if (step->instr.op->access == SIM_INVALIDATE_VECTOR)
      return;

   struct sim_access *access = sim_new_access(wave, step, SIM_PATH_SCALAR);
   if (access->kind == SIM_SCALAR_LOAD) {
      locate_dwords(wave, step, access);
   } else if (access->kind == SIM_CLOCK) {
      const uint64_t now = sim_clock() + wave->run->instructions;
      access->data[0][0] = now;
      access->data[1][0] = now >> 32;
   }
   sim_issue(wave, access);
}
