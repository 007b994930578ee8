/* SPDX-License-Identifier: MIT
 *
 * The simulator as a DRM shim. Mesa's no-op shim poses as the device and answers queries about it.
 * The linker sends its ioctls here first, and those that make work happen stay here.
 */

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/ioctl.h>

#include "amdgpu_devices.h"
#include "dispatch.h"
#include "drm-shim/amdgpu_noop_drm_shim.h"
#include "kernel.h"
#include "pm4.h"
#include "stop.h"
#include "surface.h"
#include "util/os_time.h"
#include "util/timespec.h"
#include "util/u_debug.h"

#define GPU "navi21"

static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t device_changed = PTHREAD_COND_INITIALIZER;

bool
sim_sleep_until(int64_t deadline)
{
   if (deadline <= os_time_get_nano())
      return false;

   struct timespec until;
   timespec_from_nsec(&until, deadline);
   pthread_cond_clockwait(&device_changed, &device_lock, CLOCK_MONOTONIC, &until);
   return true;
}

/* What a chunk asks for once the command buffers have run. */
static int
complete_chunk(const struct drm_amdgpu_cs_chunk *chunk, uint64_t sequence)
{
   const void *data = (const void *)chunk->chunk_data;
   const unsigned size = chunk->length_dw * 4;
   int error = 0;

   switch (chunk->chunk_id) {
   case AMDGPU_CHUNK_ID_FENCE: {
      const struct drm_amdgpu_cs_chunk_fence *fence = data;
      uint8_t *host = sim_gem_bytes(fence->handle, fence->offset, sizeof(sequence));
      if (!host)
         return -EINVAL;
      memcpy(host, &sequence, sizeof(sequence));
      return 0;
   }
   case AMDGPU_CHUNK_ID_SYNCOBJ_OUT: {
      const struct drm_amdgpu_cs_chunk_sem *semaphores = data;
      for (unsigned i = 0; i < size / sizeof(*semaphores) && !error; i++)
         error = sim_signal(semaphores[i].handle, 0);
      return error;
   }
   case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_SIGNAL: {
      const struct drm_amdgpu_cs_chunk_syncobj *points = data;
      for (unsigned i = 0; i < size / sizeof(*points) && !error; i++)
         error = sim_signal(points[i].handle, points[i].point);
      return error;
   }
   /* The kernel accepts only dependencies that have been submitted, and those have run. */
   case AMDGPU_CHUNK_ID_DEPENDENCIES:
   case AMDGPU_CHUNK_ID_SCHEDULED_DEPENDENCIES:
   case AMDGPU_CHUNK_ID_SYNCOBJ_IN:
   case AMDGPU_CHUNK_ID_SYNCOBJ_TIMELINE_WAIT:
   case AMDGPU_CHUNK_ID_BO_HANDLES:
   case AMDGPU_CHUNK_ID_IB:
      return 0;
   default:
      sim_stop("unknown chunk %u in a submission", chunk->chunk_id);
   }
}

static int
submit(void *arg)
{
   static uint64_t sequence;
   union drm_amdgpu_cs *cs = arg;
   const uint64_t *chunks = (const uint64_t *)cs->in.chunks;
   const unsigned num_chunks = cs->in.num_chunks;

   /* The kernel does this before each job. */
   sim_invalidate_scalar_cache();

   for (unsigned i = 0; i < num_chunks; i++) {
      const struct drm_amdgpu_cs_chunk *chunk = (const void *)chunks[i];
      if (chunk->chunk_id != AMDGPU_CHUNK_ID_IB)
         continue;

      const struct drm_amdgpu_cs_chunk_ib *ib = (const void *)chunk->chunk_data;
      if (ib->ip_type != AMDGPU_HW_IP_GFX && ib->ip_type != AMDGPU_HW_IP_COMPUTE)
         sim_stop("the submission is for engine %u, which is not simulated", ib->ip_type);
      sim_run_commands(ib->ip_type == AMDGPU_HW_IP_GFX, ib->va_start, ib->ib_bytes / 4);
   }

   int error = 0;
   sequence++;
   for (unsigned i = 0; i < num_chunks && !error; i++)
      error = complete_chunk((const void *)chunks[i], sequence);
   cs->out.handle = sequence;
   return error;
}

/* The answers share their memory with the questions: no reset has happened, nothing is busy. */
static int
context(void *arg)
{
   union drm_amdgpu_ctx *ctx = arg;
   const bool allocates = ctx->in.op == AMDGPU_CTX_OP_ALLOC_CTX;
   memset(ctx, 0, sizeof(*ctx));
   ctx->out.alloc.ctx_id = allocates;
   return 0;
}

static int
wait_for_submission(void *arg)
{
   ((union drm_amdgpu_wait_cs *)arg)->out.status = 0;
   return 0;
}

static int
wait_for_buffer(void *arg)
{
   ((union drm_amdgpu_gem_wait_idle *)arg)->out.status = 0;
   return 0;
}

static sim_ioctl *const ioctls[_IOC_NRMASK + 1] = {
#define IOCTL(name, handler) [_IOC_NR(DRM_IOCTL_##name)] = handler
   IOCTL(AMDGPU_CS, submit),
   IOCTL(AMDGPU_CTX, context),
   IOCTL(AMDGPU_GEM_CREATE, sim_gem_create),
   IOCTL(AMDGPU_GEM_MMAP, sim_gem_mmap),
   IOCTL(AMDGPU_GEM_USERPTR, sim_gem_userptr),
   IOCTL(AMDGPU_GEM_VA, sim_gem_va),
   IOCTL(AMDGPU_GEM_WAIT_IDLE, wait_for_buffer),
   IOCTL(AMDGPU_WAIT_CS, wait_for_submission),
   IOCTL(GEM_CLOSE, sim_gem_close),
   IOCTL(SYNCOBJ_CREATE, sim_syncobj_create),
   IOCTL(SYNCOBJ_DESTROY, sim_syncobj_destroy),
   IOCTL(SYNCOBJ_FD_TO_HANDLE, sim_syncobj_import),
   IOCTL(SYNCOBJ_HANDLE_TO_FD, sim_syncobj_export),
   IOCTL(SYNCOBJ_QUERY, sim_syncobj_query),
   IOCTL(SYNCOBJ_RESET, sim_syncobj_reset),
   IOCTL(SYNCOBJ_SIGNAL, sim_syncobj_signal),
   IOCTL(SYNCOBJ_TIMELINE_SIGNAL, sim_syncobj_timeline_signal),
   IOCTL(SYNCOBJ_TIMELINE_WAIT, sim_syncobj_timeline_wait),
   IOCTL(SYNCOBJ_TRANSFER, sim_syncobj_transfer),
   IOCTL(SYNCOBJ_WAIT, sim_syncobj_wait),
#undef IOCTL
};

static void
select_gpu(void)
{
   const char *asked = getenv("AMDGPU_GPU_ID");
   if (asked && strcasecmp(asked, GPU) != 0)
      sim_stop("only " GPU " is simulated, and AMDGPU_GPU_ID asks for %s", asked);

   drm_shim_amdgpu_select_device(GPU);
   for (size_t i = 0; i < num_amdgpu_devices; i++) {
      if (!strcmp(amdgpu_devices[i].name, GPU))
         sim_surface_init(&amdgpu_devices[i]);
   }
}

/* The names are the linker's, for --wrap. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int
__real_drm_shim_ioctl(int fd, unsigned long request, void *arg);
int
__wrap_drm_shim_ioctl(int fd, unsigned long request, void *arg);

int
__wrap_drm_shim_ioctl(int fd, unsigned long request, void *arg)
{
   static pthread_once_t once = PTHREAD_ONCE_INIT;
   pthread_once(&once, select_gpu);

   sim_ioctl *handler = ioctls[_IOC_NR(request)];
   if (!handler)
      return __real_drm_shim_ioctl(fd, request, arg);

   pthread_mutex_lock(&device_lock);
   const int error = handler(arg);
   pthread_cond_broadcast(&device_changed);
   pthread_mutex_unlock(&device_lock);

   if (error)
      errno = -error;
   return error ? -1 : 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void
add_debug_option(const char *variable, const char *option)
{
   const char *old = getenv(variable);
   char *value;

   if (!old) {
      setenv(variable, option, true);
   } else if (!comma_separated_list_contains(old, option) &&
              asprintf(&value, "%s,%s", old, option) > 0) {
      setenv(variable, value, true);
      free(value);
   }
}

/* Steers the drivers away from what is not simulated: sparse memory, compressed images, and the
 * draws by which they copy and clear on a graphics queue or in a tiled GL texture.
 */
__attribute__((constructor)) static void
configure_drivers(void)
{
   setenv("AMD_NO_SPARSE", "1", false);
   setenv("RADV_NO_GRAPHICS_QUEUE", "1", false);
   add_debug_option("RADV_DEBUG", "nodcc");
   add_debug_option("RADV_DEBUG", "nofmask");
   add_debug_option("RADV_DEBUG", "nohiz");
   add_debug_option("AMD_DEBUG", "nodcc");
   add_debug_option("AMD_DEBUG", "notiling");
}
