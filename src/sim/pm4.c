/* SPDX-License-Identifier: MIT
 *
 * The command processor: the PM4 packets of compute work. Each is complete before the next starts.
 */

#include "pm4.h"

#include <inttypes.h>
#include <string.h>

#include "sid.h"
#include "stop.h"
#include "util/os_time.h"
#include "wave.h"

/* How long WAIT_REG_MEM lets another thread take to write what it waits for. */
#define WAIT_SECONDS 5

#define MAX_NESTING       2
#define MAX_GROUP_SIZE    1024
#define ATOMIC_SWAP_32    0x07
#define ATOMIC_CMPSWAP_32 0x08
#define ATOMIC_ADD_32     0x0f
#define ATOMIC_NO_RETURN  0x40
#define CS_INVOCATIONS_AT 80 /* in a sample of the pipeline statistics */

struct ring {
   uint32_t sh_regs[SI_SH_REG_SPACE_SIZE / 4];
   uint32_t border_colours[2];
   uint64_t indirect_base, invocations;
};

struct parser {
   struct ring *ring;
   unsigned nesting;
   uint64_t next_va, end_va;

   /* The current packet. */
   uint64_t va;
   const char *name;
   const uint32_t *body;
   unsigned dwords;
};

static void
run_buffer(struct ring *ring, uint64_t va, unsigned dwords, unsigned nesting);

#define packet_stop(p, format, ...)                                                                \
   sim_stop("the %s packet at 0x%" PRIx64 " " format, (p)->name, (p)->va, ##__VA_ARGS__)

static uint64_t
qword(const uint32_t *words)
{
   return words[0] | (uint64_t)words[1] << 32;
}

static void *
memory(const struct parser *p, uint64_t va, uint64_t size, bool write)
{
   struct sim_mapping mapping = {0};
   void *host = sim_vm_translate(&mapping, va, size, write);
   if (!host) {
      packet_stop(p, "%s unmapped memory at 0x%" PRIx64, write ? "writes read-only or" : "reads",
                  va & SIM_VA_MASK);
   }
   return host;
}

static void
write_memory(const struct parser *p, uint64_t va, const void *data, uint64_t size)
{
   if (size)
      memmove(memory(p, va, size, true), data, size);
}

static uint32_t
read_dword(const struct parser *p, uint64_t va)
{
   return *(volatile uint32_t *)memory(p, va & ~UINT64_C(3), 4, false);
}

static uint32_t
sh_reg(const struct parser *p, unsigned reg)
{
   return p->ring->sh_regs[(reg - SI_SH_REG_OFFSET) / 4];
}

static void
write_sh_regs(struct parser *p, unsigned first, const void *values, unsigned count)
{
   if ((uint64_t)first + count > ARRAY_SIZE(p->ring->sh_regs))
      packet_stop(p, "sets a register that does not exist");
   memcpy(&p->ring->sh_regs[first], values, 4 * count);
}

/* For state that only draws read, and for ordering, which one packet at a time already gives. */
static void
no_effect(struct parser *p)
{
}

static void
draw(struct parser *p)
{
   packet_stop(p, "is a draw, and only compute work is simulated");
}

static void
set_sh_reg(struct parser *p)
{
   write_sh_regs(p, p->body[0] & 0xffff, p->body + 1, p->dwords - 1);
}

/* Of these registers, a dispatch reads only the address of the custom border colours. */
static void
set_uconfig_reg(struct parser *p)
{
   for (unsigned i = 1; i < p->dwords; i++) {
      const unsigned reg = CIK_UCONFIG_REG_OFFSET + 4 * ((p->body[0] & 0xffff) + i - 1);
      if (reg == R_030E00_TA_CS_BC_BASE_ADDR || reg == R_030E04_TA_CS_BC_BASE_ADDR_HI)
         p->ring->border_colours[reg == R_030E04_TA_CS_BC_BASE_ADDR_HI] = p->body[i];
   }
}

static void
load_sh_reg_index(struct parser *p)
{
   if (p->body[0] & 3 || p->body[2] >> 31)
      packet_stop(p, "has a form that is not simulated");
   const unsigned count = p->body[3] & 0x3fff;
   write_sh_regs(p, p->body[2] & 0xffff, memory(p, qword(p->body), 4 * count, false), count);
}

static void
set_base(struct parser *p)
{
   if (p->body[0] == 1)
      p->ring->indirect_base = qword(p->body + 1);
}

static void
describe_shader(const struct parser *p, uint32_t initiator, struct sim_launch *launch)
{
   const uint32_t rsrc1 = sh_reg(p, R_00B848_COMPUTE_PGM_RSRC1);
   const uint32_t rsrc2 = sh_reg(p, R_00B84C_COMPUTE_PGM_RSRC2);
   const uint32_t rsrc3 = sh_reg(p, R_00B8A0_COMPUTE_PGM_RSRC3);
   const uint32_t tmpring = sh_reg(p, R_00B860_COMPUTE_TMPRING_SIZE);
   const bool wave32 = G_00B800_CS_W32_EN(initiator);

   *launch = (struct sim_launch){
      .code_va = (uint64_t)sh_reg(p, R_00B830_COMPUTE_PGM_LO) << 8 |
                 (uint64_t)G_00B834_DATA(sh_reg(p, R_00B834_COMPUTE_PGM_HI)) << 40,
      .border_colours_va = qword(p->ring->border_colours) << 8,
      .wave_size = wave32 ? 32 : 64,
      .num_user_sgprs = MIN2(G_00B84C_USER_SGPR(rsrc2), ARRAY_SIZE(launch->user_sgprs)),
      .wants_group_id = {G_00B84C_TGID_X_EN(rsrc2), G_00B84C_TGID_Y_EN(rsrc2),
                         G_00B84C_TGID_Z_EN(rsrc2)},
      .wants_group_info = G_00B84C_TG_SIZE_EN(rsrc2),
      .wants_scratch = G_00B84C_SCRATCH_EN(rsrc2),
      .num_local_ids = G_00B84C_TIDIG_COMP_CNT(rsrc2) + 1,
      .num_vgprs = MIN2((G_00B848_VGPRS(rsrc1) + 1) * (wave32 ? 8 : 4), 256),
      .num_shared_vgprs = wave32 ? 0 : G_00B8A0_SHARED_VGPR_CNT(rsrc3) * 8,
      .lds_size = G_00B84C_LDS_SIZE(rsrc2) * 512,
      .scratch_per_wave = G_00B860_WAVESIZE(tmpring) * 1024,
      .scratch_waves = G_00B860_WAVES(tmpring),
      .wgp_mode = G_00B848_WGP_MODE(rsrc1),
      .mode = G_00B848_FLOAT_MODE(rsrc1) | (G_00B848_DX10_CLAMP(rsrc1) ? SIM_MODE_DX10_CLAMP : 0),
   };
   for (unsigned i = 0; i < launch->num_user_sgprs; i++)
      launch->user_sgprs[i] = sh_reg(p, R_00B900_COMPUTE_USER_DATA_0 + 4 * i);

   if (G_00B848_IEEE_MODE(rsrc1) || G_00B848_FP16_OVFL(rsrc1))
      packet_stop(p, "asks for IEEE_MODE or FP16_OVFL, which are not simulated");
}

/* `ends` are one past the last workgroup, or the last thread, along each axis. */
static void
dispatch(struct parser *p, const uint32_t ends[3], uint32_t initiator)
{
   struct sim_launch launch;
   describe_shader(p, initiator, &launch);

   uint64_t threads = 1;
   for (unsigned i = 0; i < 3; i++) {
      const uint32_t sizes = sh_reg(p, R_00B81C_COMPUTE_NUM_THREAD_X + 4 * i);
      const uint32_t full = G_00B81C_NUM_THREAD_FULL_GFX6(sizes);
      uint32_t partial = G_00B800_PARTIAL_TG_EN(initiator) ? G_00B81C_NUM_THREAD_PARTIAL(sizes) : 0;
      uint32_t end = ends[i];

      threads *= full;
      if (!threads || threads > MAX_GROUP_SIZE || partial > full)
         packet_stop(p, "has an invalid workgroup size");
      if (G_00B800_USE_THREAD_DIMENSIONS(initiator)) {
         partial = end % full;
         end = end / full + !!partial;
      }

      if (!G_00B800_FORCE_START_AT_000(initiator))
         launch.first_group[i] = sh_reg(p, R_00B810_COMPUTE_START_X + 4 * i);
      launch.num_groups[i] = MAX2(end, launch.first_group[i]) - launch.first_group[i];
      launch.group_size[i] = full;
      launch.last_group_size[i] = partial ? partial : full;
   }
   p->ring->invocations += sim_dispatch(&launch);
}

static void
dispatch_direct(struct parser *p)
{
   dispatch(p, p->body, p->body[3]);
}

/* A compute ring gives an address, and the graphics ring an offset. */
static void
dispatch_indirect(struct parser *p)
{
   const uint64_t va = p->dwords > 2 ? qword(p->body) : p->ring->indirect_base + p->body[0];
   const uint32_t ends[] = {read_dword(p, va), read_dword(p, va + 4), read_dword(p, va + 8)};
   dispatch(p, ends, p->body[p->dwords - 1]);
}

static void
indirect_buffer(struct parser *p)
{
   const uint64_t va = qword(p->body) & SIM_VA_MASK & ~UINT64_C(3);
   const unsigned dwords = G_3F3_IB_SIZE(p->body[2]);

   if (G_3F3_CHAIN(p->body[2])) {
      p->next_va = va;
      p->end_va = va + 4 * dwords;
   } else if (p->nesting < MAX_NESTING) {
      run_buffer(p->ring, va, dwords, p->nesting + 1);
   } else {
      packet_stop(p, "nests too deeply");
   }
}

static void
cond_exec(struct parser *p)
{
   if (!read_dword(p, qword(p->body)))
      p->next_va += 4 * (p->body[3] & 0x3fff);
}

static void
set_predication(struct parser *p)
{
   if (G_201_PRED_OP(p->body[0]) != PREDICATION_OP_CLEAR)
      packet_stop(p, "starts conditional rendering, which is not simulated");
}

static bool
is_memory(unsigned select)
{
   return select == COPY_DATA_SRC_MEM || select == COPY_DATA_TC_L2 || select == COPY_DATA_DST_MEM;
}

static void
write_data(struct parser *p)
{
   if (!is_memory(G_371_DST_SEL(p->body[0])) || G_371_ADDR_INCR(p->body[0]))
      packet_stop(p, "has a destination that is not simulated");
   write_memory(p, qword(p->body + 1), p->body + 3, 4 * (p->dwords - 3));
}

static void
copy_data(struct parser *p)
{
   const unsigned from = p->body[0] & 0xf, to = p->body[0] >> 8 & 0xf;
   const unsigned size = p->body[0] & COPY_DATA_COUNT_SEL ? 8 : 4;
   uint64_t value = qword(p->body + 1);

   if (from == COPY_DATA_TIMESTAMP)
      value = sim_clock();
   else if (from != COPY_DATA_IMM && is_memory(from))
      memcpy(&value, memory(p, value, size, false), size);
   else if (from != COPY_DATA_IMM)
      packet_stop(p, "has a source that is not simulated");

   if (is_memory(to))
      write_memory(p, qword(p->body + 3), &value, size);
   else if (to == COPY_DATA_REG)
      write_sh_regs(p, p->body[3] - SI_SH_REG_OFFSET / 4, &value, size / 4);
   else
      packet_stop(p, "has a destination that is not simulated");
}

static void
dma_data(struct parser *p)
{
   const uint32_t control = p->body[0], command = p->body[5], size = G_506_BYTE_COUNT(command);
   const unsigned from = G_501_SRC_SEL(control), to = G_501_DST_SEL(control);

   /* What goes nowhere is a prefetch. */
   if (!size || to == V_501_DST_NOWHERE)
      return;
   if (from == V_501_GDS || to == V_501_GDS || G_506_SAS(command) || G_506_DAS(command) ||
       G_506_SAIC(command) || G_506_DAIC(command))
      packet_stop(p, "copies to or from something other than memory");

   uint8_t *dst = memory(p, qword(p->body + 3), size, true);
   if (from == V_501_DATA) {
      for (uint32_t i = 0; i < size; i++)
         dst[i] = p->body[1] >> i % 4 * 8;
   } else {
      memmove(dst, memory(p, qword(p->body + 1), size, false), size);
   }
}

static void
atomic_mem(struct parser *p)
{
   const unsigned op = G_1E1_ATOMIC(p->body[0]) & ~ATOMIC_NO_RETURN;
   uint32_t value = read_dword(p, qword(p->body + 1));

   if (op == ATOMIC_ADD_32)
      value += p->body[3];
   else if (op == ATOMIC_SWAP_32 || (op == ATOMIC_CMPSWAP_32 && value == p->body[5]))
      value = p->body[3];
   else if (op != ATOMIC_CMPSWAP_32)
      packet_stop(p, "has operation 0x%x, which is not simulated", op);
   write_memory(p, qword(p->body + 1), &value, 4);
}

static void
release_mem(struct parser *p)
{
   const unsigned select = G_492_DATA_SEL(p->body[1]);
   if (select > EOP_DATA_SEL_TIMESTAMP)
      packet_stop(p, "has a source that is not simulated");

   const uint64_t value = select == EOP_DATA_SEL_TIMESTAMP ? sim_clock() : qword(p->body + 4);
   write_memory(p, qword(p->body + 2), &value, MIN2(4 * select, 8));
}

static void
acquire_mem(struct parser *p)
{
   if (G_587_GLK_INV(p->body[6]))
      sim_invalidate_scalar_cache();
}

static void
event_write(struct parser *p)
{
   const unsigned event = p->body[0] & 0x3f;
   if (p->dwords < 3)
      return;
   if (event != V_028A90_SAMPLE_PIPELINESTAT)
      packet_stop(p, "asks for the result of event 0x%x, which is not simulated", event);

   uint64_t counters[CS_INVOCATIONS_AT / 8 + 1] = {[CS_INVOCATIONS_AT / 8] = p->ring->invocations};
   write_memory(p, qword(p->body + 1), counters, sizeof(counters));
}

static void
wait_reg_mem(struct parser *p)
{
   /* For each function, whether it holds for less, equal and greater, as three bits. */
   static const uint8_t holds[8] = {7, 1, 3, 2, 5, 6, 4};
   const int64_t deadline = os_time_get_absolute_timeout(WAIT_SECONDS * ONE_SECOND_IN_NS);
   const uint32_t reference = p->body[3];

   if (!(p->body[0] & WAIT_REG_MEM_MEM_SPACE(1)))
      packet_stop(p, "waits on a register, which is not simulated");

   for (;;) {
      const uint32_t value = read_dword(p, qword(p->body + 1)) & p->body[4];
      if (holds[p->body[0] & 7] >> ((value >= reference) + (value > reference)) & 1)
         return;
      if (os_time_get_nano() > deadline) {
         packet_stop(p, "has waited %u seconds for a write to 0x%" PRIx64, WAIT_SECONDS,
                     qword(p->body + 1) & SIM_VA_MASK);
      }
      os_time_sleep(1000);
   }
}

static const struct packet {
   const char *name;
   void (*run)(struct parser *p);
   unsigned min_dwords;
} packets[256] = {
#define PACKET(name, run, min_dwords) [PKT3_##name] = {#name, run, min_dwords}
   PACKET(ACQUIRE_MEM, acquire_mem, 7),
   PACKET(ATOMIC_MEM, atomic_mem, 8),
   PACKET(CLEAR_STATE, no_effect, 0),
   PACKET(COND_EXEC, cond_exec, 4),
   PACKET(CONTEXT_CONTROL, no_effect, 0),
   PACKET(CONTEXT_REG_RMW, no_effect, 0),
   PACKET(COPY_DATA, copy_data, 5),
   PACKET(DISPATCH_DIRECT, dispatch_direct, 4),
   PACKET(DISPATCH_INDIRECT, dispatch_indirect, 2),
   PACKET(DISPATCH_MESH_INDIRECT_MULTI, draw, 0),
   PACKET(DISPATCH_TASKMESH_GFX, draw, 0),
   PACKET(DMA_DATA, dma_data, 6),
   PACKET(DRAW_INDEX_2, draw, 0),
   PACKET(DRAW_INDEX_AUTO, draw, 0),
   PACKET(DRAW_INDEX_INDIRECT, draw, 0),
   PACKET(DRAW_INDEX_INDIRECT_MULTI, draw, 0),
   PACKET(DRAW_INDEX_OFFSET_2, draw, 0),
   PACKET(DRAW_INDIRECT, draw, 0),
   PACKET(DRAW_INDIRECT_MULTI, draw, 0),
   PACKET(EVENT_WRITE, event_write, 1),
   PACKET(INDEX_BASE, no_effect, 0),
   PACKET(INDEX_BUFFER_SIZE, no_effect, 0),
   PACKET(INDEX_TYPE, no_effect, 0),
   PACKET(INDIRECT_BUFFER, indirect_buffer, 3),
   PACKET(LOAD_CONTEXT_REG_INDEX, no_effect, 0),
   PACKET(LOAD_SH_REG_INDEX, load_sh_reg_index, 4),
   PACKET(NOP, no_effect, 0),
   PACKET(NUM_INSTANCES, no_effect, 0),
   PACKET(PFP_SYNC_ME, no_effect, 0),
   PACKET(RELEASE_MEM, release_mem, 6),
   PACKET(SET_BASE, set_base, 3),
   PACKET(SET_CONFIG_REG, no_effect, 0),
   PACKET(SET_CONTEXT_REG, no_effect, 0),
   PACKET(SET_PREDICATION, set_predication, 1),
   PACKET(SET_SH_REG, set_sh_reg, 1),
   PACKET(SET_SH_REG_INDEX, set_sh_reg, 1),
   PACKET(SET_UCONFIG_REG, set_uconfig_reg, 1),
   PACKET(SET_UCONFIG_REG_INDEX, no_effect, 0),
   PACKET(WAIT_REG_MEM, wait_reg_mem, 5),
   PACKET(WRITE_DATA, write_data, 3),
#undef PACKET
};

static void
run_buffer(struct ring *ring, uint64_t va, unsigned dwords, unsigned nesting)
{
   struct parser p = {ring, nesting, .next_va = va, .end_va = va + 4 * (uint64_t)dwords};

   while (p.next_va < p.end_va) {
      p.va = p.next_va;
      p.name = "next";
      const uint32_t header = read_dword(&p, p.va);
      const struct packet *packet = &packets[PKT3_IT_OPCODE_G(header)];

      p.next_va += 4;
      if (header == PKT3_NOP_PAD)
         continue;
      if (PKT_TYPE_G(header) != 3 || !packet->run)
         sim_stop("unknown packet 0x%08x at 0x%" PRIx64, header, p.va);

      p.name = packet->name;
      p.dwords = PKT_COUNT_G(header) + 1;
      p.next_va += 4 * p.dwords;
      if (p.dwords < packet->min_dwords || p.next_va > p.end_va)
         packet_stop(&p, "is cut short");
      p.body = memory(&p, p.va + 4, 4 * p.dwords, false);
      packet->run(&p);
   }
}

void
sim_run_commands(bool graphics_ring, uint64_t va, unsigned dwords)
{
   static struct ring rings[2];
   run_buffer(&rings[graphics_ring], va & SIM_VA_MASK, dwords, 0);
}
