/* SPDX-License-Identifier: MIT
 *
 * The life of a memory instruction. It is *issued*, which reads its registers and fixes its
 * addresses; it is *performed*, which reads or writes memory; and it is *retired* by a wait.
 * A hostile run performs it at any time between the other two that its path allows.
 */

#ifndef SIM_ACCESS_H
#define SIM_ACCESS_H

#include "wave.h"

#define SIM_MAX_PIECES 4

/* How the bytes of a texel become components. */
struct sim_texel_format {
   const struct util_format_description *layout; /* NULL for an unbound resource */

   /* For each component, which of the layout's red, green, blue and alpha it is, or -1. */
   int colours[4];
   uint8_t ones, border_ones; /* the components that are 1 always, and 1 out of range */
   uint32_t border[4];        /* the others out of range */
};

struct sim_access {
   struct list_head in_path, in_counter;
   const struct sim_instr *instr;
   enum sim_access_kind kind;
   enum sim_path path;
   bool early; /* it takes effect at its issue */
   bool performed;
   uint64_t lanes;
   unsigned size, pieces;
   struct sim_texel_format format;
   uint64_t done_at; /* in model cycles */

   /* NULL is out of range. A scalar load has its dwords where the lanes would be. */
   uint8_t *host[SIM_MAX_PIECES][SIM_MAX_LANES];

   /* What a store or an atomic writes, a result that needs no memory, or for a load from a
    * compressed image the texel's x and y in its block, in 16 bits each.
    */
   uint32_t data[SIM_MAX_PIECES][SIM_MAX_LANES];
};

static inline bool
sim_access_writes(const struct sim_access *access)
{
   return access->kind == SIM_STORE || access->kind == SIM_ATOMIC;
}

/* access.c */

/* Returns an access for the active lanes that has the instruction's data, and no addresses yet. */
struct sim_access *
sim_new_access(struct sim_wave *wave, const struct sim_step *step, enum sim_path path);
void
sim_issue(struct sim_wave *wave, struct sim_access *access);

void
sim_perform_all(struct sim_wave *wave, enum sim_path path);

/* Retires the oldest accesses until no more than `count` are left. */
void
sim_wait(struct sim_wave *wave, enum sim_counter counter, unsigned count);
void
sim_wait_lgkm(struct sim_wave *wave, unsigned count);

/* Stops if a load that has not been waited for is still to write the registers. */
void
sim_check_use(const struct sim_wave *wave, const struct sim_step *step, struct sim_operand use,
              bool is_write);
void
sim_check_uses(const struct sim_wave *wave, const struct sim_step *step);

_Noreturn void
sim_page_fault(const struct sim_wave *wave, const struct sim_step *step, uint64_t va, bool write);

static inline uint8_t *
sim_locate(struct sim_wave *wave, const struct sim_step *step, const struct sim_access *access,
           uint64_t va)
{
   const bool write = sim_access_writes(access);
   uint8_t *host = sim_vm_translate(&wave->run->recent_mapping, va, access->size, write);
   if (unlikely(!host))
      sim_page_fault(wave, step, va, write);
   return host;
}

/* perform.c */

void
sim_perform(struct sim_wave *wave, struct sim_access *access);

/* smem.c, vmem.c, lds.c, image.c */

sim_handler sim_run_smem, sim_run_buffer, sim_run_global, sim_run_scratch, sim_run_lds,
   sim_run_image;

void
sim_perform_scalar_load(struct sim_wave *wave, const struct sim_access *access);

/* texel.c */

/* Gives an access the size of one texel. A format store becomes a plain one of packed texels. */
void
sim_set_texel_format(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                     unsigned hw_format, uint32_t dst_selects);
void
sim_perform_texel_load(struct sim_wave *wave, const struct sim_access *access);

#endif
