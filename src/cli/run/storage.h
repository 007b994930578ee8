/* SPDX-License-Identifier: MIT */

/* The Vulkan buffers, images and views behind a script's resources. */

#ifndef RUN_STORAGE_H
#define RUN_STORAGE_H

#include "devices.h"

struct storage_object {
   /* For an image, the buffer that its texels are copied through. Null in an alias. */
   VkBuffer buffer;
   VkDeviceMemory buffer_memory;
   uint8_t *bytes;

   VkImage image;
   VkDeviceMemory image_memory;
   /* Which of an image and its buffer is out of date. */
   bool image_stale, buffer_stale;
   VkImageLayout layout;

   /* What a descriptor needs: one of these, by the kind of resource. */
   VkDescriptorBufferInfo range;
   VkBufferView texels;
   VkDescriptorImageInfo view;
};

struct storage {
   struct run_device *device;
   const GPtrArray *resources;
   /* Both by the index of the resource. */
   struct storage_object *objects;
   uint64_t *addresses;
};

/* Call storage_finish() even if this fails. */
bool
storage_init(struct storage *storage, struct run_device *device, const struct script *script,
             GError **error);

void
storage_finish(struct storage *storage);

/* The current bytes of a resource, for the host to read or to write. */
uint8_t *
storage_map(struct storage *storage, const struct resource *resource, bool write, GError **error);

/* Gives the device what the host wrote. From here on, shaders may change any of it. */
bool
storage_flush(struct storage *storage, GError **error);

#endif
