/* SPDX-License-Identifier: MIT */

/* Vulkan devices for scripts, one for each set of requirements and kept for the next script. */

#ifndef RUN_DEVICES_H
#define RUN_DEVICES_H

#include "driver/device.h"
#include "script.h"

/* The domain of an error that says that the device lacks what a script needs. */
#define RUN_SKIPPED g_quark_from_static_string("memlift-skipped")

struct run_device {
   VkPhysicalDevice physical;
   VkPhysicalDeviceLimits limits;
   VkDevice device;
   VkQueue queue;
   VkCommandPool pool;
   VkCommandBuffer commands;
   VkSampler sampler;
};

struct run_driver;

struct run_driver *
run_driver_open(GError **error);

void
run_driver_close(struct run_driver *driver);

struct run_device *
run_driver_device(struct run_driver *driver, const struct script *script, GError **error);

/* Calls a Vulkan function, and on failure sets `error` and is false. */
#define RUN_TRY(function, ...) device_check(function(__VA_ARGS__), "complete " #function, error)

/* Sets a RUN_SKIPPED error and returns false. */
bool
run_skip(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Starts device->commands, after a barrier against all earlier work. */
bool
run_device_begin(struct run_device *device, GError **error);

/* Runs device->commands, and returns once the host can read what they wrote. */
bool
run_device_submit(struct run_device *device, GError **error);

#endif
