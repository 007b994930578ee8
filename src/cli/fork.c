/* SPDX-License-Identifier: MIT */

/* Finds the fork relative to the executable, so that either tree can be moved. */

#include "fork.h"

#include <dlfcn.h>

#include "cli_config.h"
#include "error.h"

static const struct {
   /* Relative to the build folder. */
   const char *built;
   /* Relative to the private library folder. */
   const char *installed;
} files[] = {
   [FORK_RADV] = {MESA_DIR "/src/amd/vulkan/libvulkan_radeon.so", "libvulkan_radeon.so"},
   [FORK_RADV_MANIFEST] = {"src/cli/radv.json", "radv.json"},
   [FORK_EGL] = {MESA_DIR "/src/egl/libEGL_mesa.so.0", "libEGL_mesa.so.0"},
   [FORK_EGL_MANIFEST] = {"src/cli/egl.json", "egl.json"},
   [FORK_GALLIUM] = {MESA_DIR "/src/gallium/targets/dri/" GALLIUM_NAME, GALLIUM_NAME},
   [FORK_GBM] = {MESA_DIR "/src/gbm/libgbm.so.1", "libgbm.so.1"},
   [FORK_GBM_BACKEND] = {MESA_DIR "/src/gbm/backends/dri/dri_gbm.so", "dri_gbm.so"},
   [FORK_DRIRC] = {"src/cli/00-mesa-defaults.conf", "00-mesa-defaults.conf"},
   [FORK_NOOP_SHIM] = {MESA_DIR "/src/amd/drm-shim/libamdgpu_noop_drm_shim.so",
                       "libamdgpu_noop_drm_shim.so"},
   [FORK_SIMULATOR] = {"src/sim/libmemlift_sim.so", "libmemlift_sim.so"},
};

const char *
fork_executable(void)
{
   static char *path;
   if (g_once_init_enter(&path)) {
      GError *error = NULL;
      char *target = g_file_read_link("/proc/self/exe", &error);
      if (!target)
         die(STATUS_FAILED, "%s", error->message);
      g_once_init_leave(&path, target);
   }
   return path;
}

char *
fork_path(enum fork_file file)
{
   g_autofree char *folder = g_path_get_dirname(fork_executable());
   g_autofree char *mesa = g_build_filename(folder, MESA_DIR, NULL);
   g_autofree char *relative = g_file_test(mesa, G_FILE_TEST_IS_DIR)
                                  ? g_strdup(files[file].built)
                                  : g_build_filename(PRIVATE_DIR, files[file].installed, NULL);

   char *path = g_canonicalize_filename(relative, folder);
   if (!g_file_test(path, G_FILE_TEST_EXISTS))
      die(STATUS_FAILED, "%s is missing; build or install memlift again", path);
   return path;
}

GStrv
environ_prepend(GStrv env, const char *variable, const char *item, const char *separator)
{
   const char *old = g_environ_getenv(env, variable);
   g_autofree char *list = g_strjoin(separator, item, old && *old ? old : NULL, NULL);
   return g_environ_setenv(env, variable, list, true);
}

static GStrv
set_path(GStrv env, const char *variable, enum fork_file file)
{
   g_autofree char *path = fork_path(file);
   return g_environ_setenv(env, variable, path, true);
}

static GStrv
add_folder(GStrv env, const char *variable, enum fork_file file)
{
   g_autofree char *path = fork_path(file);
   g_autofree char *folder = g_path_get_dirname(path);
   const char *old = g_environ_getenv(env, variable);
   g_auto(GStrv) folders = g_strsplit(old ? old : "", ":", 2);
   return g_strcmp0(folders[0], folder) ? environ_prepend(env, variable, folder, ":") : env;
}

GStrv
fork_environment(enum fork_backend backend, const char *gpu)
{
   GStrv env = g_get_environ();
   env = set_path(env, "VK_DRIVER_FILES", FORK_RADV_MANIFEST);
   env = set_path(env, "VK_ICD_FILENAMES", FORK_RADV_MANIFEST);
   env = set_path(env, "__EGL_VENDOR_LIBRARY_FILENAMES", FORK_EGL_MANIFEST);
   env = add_folder(env, "GBM_BACKENDS_PATH", FORK_GBM_BACKEND);
   if (!g_environ_getenv(env, "DRIRC_CONFIGDIR"))
      env = add_folder(env, "DRIRC_CONFIGDIR", FORK_DRIRC);

   static const enum fork_file libraries[] = {FORK_RADV, FORK_EGL, FORK_GALLIUM, FORK_GBM};
   for (unsigned i = 0; i < G_N_ELEMENTS(libraries); i++)
      env = add_folder(env, "LD_LIBRARY_PATH", libraries[i]);
   if (backend == BACKEND_GPU)
      return env;

   /* LD_PRELOAD cannot hold a path with a space in it, so the shim goes by its bare name. */
   const enum fork_file shim = backend == BACKEND_SIM ? FORK_SIMULATOR : FORK_NOOP_SHIM;
   env = add_folder(env, "LD_LIBRARY_PATH", shim);
   env = environ_prepend(env, "LD_PRELOAD", files[shim].installed, ":");
#ifdef __SANITIZE_ADDRESS__
   /* The shim needs the sanitizer, which has to be the first library of a program. */
   Dl_info sanitizer;
   if (dladdr(dlsym(RTLD_DEFAULT, "__asan_init"), &sanitizer))
      env = environ_prepend(env, "LD_PRELOAD", sanitizer.dli_fname, ":");
#endif
   return g_environ_setenv(env, "AMDGPU_GPU_ID", gpu, true);
}
