/* SPDX-License-Identifier: MIT
 *
 * The state of a running dispatch, its workgroups and their waves, and the steps that advance it.
 */

#ifndef SIM_WAVE_H
#define SIM_WAVE_H

#include <string.h>

#include "decode.h"
#include "dispatch.h"
#include "lines.h"
#include "util/list.h"
#include "util/rand_xor.h"
#include "util/u_math.h"
#include "vm.h"

#define SIM_MAX_LANES 64

/* The simulated GPU is one workgroup processor: two compute units of two SIMDs each. */
#define SIM_NUM_CUS        2
#define SIM_SIMDS_PER_CU   2
#define SIM_NUM_SIMDS      (SIM_NUM_CUS * SIM_SIMDS_PER_CU)
#define SIM_WAVES_PER_SIMD 16
#define SIM_MAX_WAVES      (SIM_NUM_SIMDS * SIM_WAVES_PER_SIMD)

/* A counter of outstanding accesses has six bits. */
#define SIM_MAX_OUTSTANDING 63

/* Fields of the MODE register. 16-bit floats share theirs with doubles. */
#define SIM_MODE_ROUND(mode, bits)  ((mode) >> ((bits) == 32 ? 0 : 2) & 3)
#define SIM_MODE_DENORM(mode, bits) ((mode) >> ((bits) == 32 ? 4 : 6) & 3)
#define SIM_DENORM_KEEP_IN          1
#define SIM_DENORM_KEEP_OUT         2
#define SIM_MODE_DX10_CLAMP         (1 << 8)

struct sim_wave;
struct sim_step;
typedef void
sim_handler(struct sim_wave *wave, const struct sim_step *step);

/* An instruction at its address, ready to run. */
struct sim_step {
   struct sim_instr instr;
   uint64_t va;
   sim_handler *run;
   const void *operation; /* for the handler */

   /* Every register that it reads and then every one that it writes, implied ones included. */
   struct sim_operand uses[16];
   unsigned num_reads, num_uses;

   struct sim_step *next, *target; /* filled in when first followed */
};

/* Accesses on one path take effect in the order of their issue. */
enum sim_path {
   SIM_PATH_VECTOR,
   SIM_PATH_LDS,
   SIM_PATH_SCALAR,
   SIM_NUM_PATHS,
};

/* The hardware adds the last two up as lgkmcnt. */
enum sim_counter {
   SIM_VMCNT,
   SIM_VSCNT,
   SIM_LDS_COUNT,
   SIM_SCALAR_COUNT,
   SIM_NUM_COUNTERS,
};

enum sim_wave_state {
   SIM_WAVE_ENDED,
   SIM_WAVE_RUNNING,
   SIM_WAVE_AT_BARRIER,
};

struct sim_wave {
   struct sim_run *run;
   struct sim_group *group;
   unsigned slot, size;
   enum sim_wave_state state;
   struct sim_step *step; /* the next to run */

   uint32_t sgprs[SIM_ZERO];
   uint32_t (*vgprs)[SIM_MAX_LANES];
   bool scc;
   uint32_t mode;
   uint32_t flat_scratch[2];
   bool scratch_used;

   struct list_head unperformed[SIM_NUM_PATHS];
   struct list_head outstanding[SIM_NUM_COUNTERS];
   unsigned counts[SIM_NUM_COUNTERS];
   uint8_t loads_into[SIM_NUM_OPERANDS]; /* how many outstanding accesses will write a register */
   unsigned num_loads;

   /* For the timing model: the last access issued, and when those waited for were done. */
   struct sim_access *issued;
   uint64_t waited_until;
};

struct sim_group {
   uint32_t id[3];
   struct sim_wave *waves;
   unsigned num_live, num_at_barrier;
   uint8_t *lds;
};

/* One execution of a dispatch. */
struct sim_run {
   const struct sim_launch *launch;
   bool hostile;
   uint64_t random[2];
   struct hash_table_u64 *steps;
   struct sim_mapping recent_mapping;

   unsigned num_vgprs, lds_size; /* as allocated */
   unsigned waves_per_group, num_slots;
   struct sim_group groups[SIM_MAX_WAVES]; /* the first num_slots are resident */
   struct sim_wave waves[SIM_MAX_WAVES];
   uint32_t next_group[3];
   bool all_started;

   uint64_t instructions, invocations;
   uint64_t limit, stop_at;

   struct list_head free_accesses;
   struct sim_lines before_stores; /* hostile: memory as it was before stores not yet waited for */
   struct sim_lines undo;          /* otherwise: memory as it was before the run */
   struct hash_table *surfaces;
};

/* dispatch.c */

/* Starts the next workgroup in an empty slot. Returns false if there is none left. */
bool
sim_start_group(struct sim_run *run, struct sim_group *group);
void
sim_fill_with_garbage(struct sim_run *run, void *memory, size_t size);

/* wave.c */

struct sim_step *
sim_step_at(struct sim_run *run, uint64_t va);

/* Finds the handler of `step->instr`, or returns false if the simulator has none. */
bool
sim_bind(struct sim_step *step);
void
sim_run_step(struct sim_wave *wave);

_Noreturn void
sim_fault(const struct sim_wave *wave, const struct sim_step *step, const char *format, ...)
   PRINTFLIKE(3, 4);

/* The value of a scalar register or a constant, not yet extended or narrowed to `type`. */
uint64_t
sim_read_constant(const struct sim_wave *wave, const struct sim_step *step, unsigned reg,
                  struct sim_type type);

/* control.c, salu.c, valu.c, crosslane.c */

bool
sim_bind_control(struct sim_step *step);
bool
sim_bind_salu(struct sim_step *step);
bool
sim_bind_valu(struct sim_step *step);
bool
sim_bind_crosslane(struct sim_step *step);

/* Tables of operations start each entry with its name. */
const void *
sim_find_operation(const struct sim_step *step, const void *table, size_t count, size_t stride);
#define SIM_FIND_OPERATION(step, table)                                                            \
   sim_find_operation(step, table, ARRAY_SIZE(table), sizeof((table)[0]))

struct sim_named_handler {
   const char *name;
   sim_handler *run;
};
#define SIM_NAMED(handler) {#handler, handler}

/* For hints, and for waits on what takes no time here. */
sim_handler sim_run_nothing;

static inline uint64_t
sim_random(struct sim_run *run)
{
   /* The generator's low bits are its weakest. */
   return rand_xorshift128plus(run->random) >> 16;
}

static inline uint64_t
sim_read_sgprs(const struct sim_wave *wave, unsigned reg, unsigned dwords)
{
   if (dwords < 2 || reg == SIM_NULL)
      return wave->sgprs[reg];
   return wave->sgprs[reg] | (uint64_t)wave->sgprs[reg + 1] << 32;
}

static inline void
sim_write_sgprs(struct sim_wave *wave, struct sim_operand dst, uint64_t value)
{
   if (!dst.dwords || dst.reg == SIM_NULL)
      return;
   wave->sgprs[dst.reg] = value;
   if (dst.dwords > 1)
      wave->sgprs[dst.reg + 1] = value >> 32;
}

/* An absent operand reads as zero. */
static inline uint64_t
sim_read_scalar(const struct sim_wave *wave, const struct sim_step *step, struct sim_operand src,
                struct sim_type type)
{
   if (!src.dwords)
      return 0;
   return src.reg < SIM_ZERO ? sim_read_sgprs(wave, src.reg, src.dwords)
                             : sim_read_constant(wave, step, src.reg, type);
}

static inline uint64_t
sim_read_source(const struct sim_wave *wave, const struct sim_step *step, unsigned index)
{
   const struct sim_operand src = step->instr.src[index];
   return sim_read_scalar(wave, step, src, (struct sim_type){SIM_UINT, src.dwords * 32});
}

static inline uint64_t
sim_exec(const struct sim_wave *wave)
{
   return sim_read_sgprs(wave, SIM_EXEC, wave->size / 32);
}

static inline uint32_t *
sim_vgpr(const struct sim_wave *wave, unsigned reg)
{
   return wave->vgprs[reg - SIM_VGPR0];
}

/* Extends the low bits of `value` as `type` says. */
static inline uint64_t
sim_extend(uint64_t value, struct sim_type type)
{
   const unsigned unused = (64 - type.bits) % 64;
   return type.kind == SIM_INT ? (uint64_t)((int64_t)(value << unused) >> unused)
                               : value << unused >> unused;
}

#endif
