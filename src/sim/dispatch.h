/* SPDX-License-Identifier: MIT
 *
 * What the command processor asks of the shader core.
 */

#ifndef SIM_DISPATCH_H
#define SIM_DISPATCH_H

#include <stdbool.h>
#include <stdint.h>

/* One dispatch, as its registers describe it. */
struct sim_launch {
   uint64_t code_va, border_colours_va;
   unsigned wave_size;
   uint32_t first_group[3], num_groups[3];
   uint32_t group_size[3], last_group_size[3];

   uint32_t user_sgprs[16];
   unsigned num_user_sgprs;
   bool wants_group_id[3], wants_group_info, wants_scratch;
   unsigned num_local_ids;

   unsigned num_vgprs, num_shared_vgprs;
   unsigned lds_size;
   unsigned scratch_per_wave, scratch_waves;
   bool wgp_mode;
   uint32_t mode; /* the first value of the MODE register */
};

/* Runs the dispatch to its end. Returns how many invocations it had. */
uint64_t
sim_dispatch(const struct sim_launch *launch);

void
sim_invalidate_scalar_cache(void);

/* The GPU's clock. It counts instructions, and grows with each reading. */
uint64_t
sim_clock(void);

#endif
