/* SPDX-License-Identifier: MIT */

/* Opens the Vulkan driver that the environment names, and makes the devices that scripts need. */

#include "devices.h"

#include <string.h>

#include "error.h"

struct feature {
   const char *name;
   /* NULL for a core feature. */
   const char *extension;
   VkStructureType type;
   size_t struct_size, offset;
};

static const struct feature features[] = {
#include "feature_table.h"
};

struct run_driver {
   VkInstance instance;
   VkPhysicalDevice physical;
   VkPhysicalDeviceProperties properties;
   VkPhysicalDeviceVulkan13Properties properties13;
   uint32_t queue_family;
   GHashTable *extensions;
   /* By the names that each was made for. */
   GHashTable *devices;
};

/* A chain of feature structures and the extensions that they belong to. */
struct request {
   GPtrArray *structs;
   GPtrArray *extensions;
   GString *key;
};

bool
run_skip(GError **error, const char *format, ...)
{
   va_list args;
   va_start(args, format);
   g_propagate_error(error, g_error_new_valist(RUN_SKIPPED, 0, format, args));
   va_end(args);
   return false;
}

/* Prefers a family without graphics: there RADV copies with compute shaders, not with draws. */
static uint32_t
choose_queue_family(VkPhysicalDevice physical)
{
   VkQueueFamilyProperties families[16];
   uint32_t count = G_N_ELEMENTS(families), chosen = 0;
   vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
   for (uint32_t i = 0; i < count; i++) {
      if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
         chosen = i;
      if (chosen == i && !(families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT))
         break;
   }
   return chosen;
}

static void
free_device(void *data)
{
   struct run_device *device = data;
   if (device->device) {
      vkDestroySampler(device->device, device->sampler, NULL);
      vkDestroyCommandPool(device->device, device->pool, NULL);
      vkDestroyDevice(device->device, NULL);
   }
   g_free(device);
}

static bool
find_physical_device(struct run_driver *driver, GError **error)
{
   const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                          .apiVersion = VK_API_VERSION_1_3};
   const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
   uint32_t count = 1;
   if (!RUN_TRY(vkCreateInstance, &info, NULL, &driver->instance))
      return false;

   if (vkEnumeratePhysicalDevices(driver->instance, &count, &driver->physical) >= 0 && count)
      vkGetPhysicalDeviceProperties(driver->physical, &driver->properties);
   if (driver->properties.apiVersion < VK_API_VERSION_1_3)
      return fail(error, "the driver offers no Vulkan 1.3 device");

   driver->properties13.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES;
   VkPhysicalDeviceProperties2 properties = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                             &driver->properties13};
   vkGetPhysicalDeviceProperties2(driver->physical, &properties);
   driver->queue_family = choose_queue_family(driver->physical);

   if (!RUN_TRY(vkEnumerateDeviceExtensionProperties, driver->physical, NULL, &count, NULL))
      return false;
   g_autofree VkExtensionProperties *list = g_new(VkExtensionProperties, count);
   if (!RUN_TRY(vkEnumerateDeviceExtensionProperties, driver->physical, NULL, &count, list))
      return false;
   for (uint32_t i = 0; i < count; i++)
      g_hash_table_add(driver->extensions, g_strdup(list[i].extensionName));
   return true;
}

struct run_driver *
run_driver_open(GError **error)
{
   struct run_driver *driver = g_new0(struct run_driver, 1);
   driver->extensions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
   driver->devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_device);
   if (!find_physical_device(driver, error))
      g_clear_pointer(&driver, run_driver_close);
   return driver;
}

void
run_driver_close(struct run_driver *driver)
{
   g_hash_table_unref(driver->devices);
   g_hash_table_unref(driver->extensions);
   vkDestroyInstance(driver->instance, NULL);
   g_free(driver);
}

/* The feature's flag in the chain, which grows by its structure if need be. */
static VkBool32 *
feature_flag(struct request *request, const struct feature *feature)
{
   for (unsigned i = 0; i < request->structs->len; i++) {
      VkBaseOutStructure *member = request->structs->pdata[i];
      if (member->sType == feature->type)
         return (VkBool32 *)((char *)member + feature->offset);
   }

   VkBaseOutStructure *member = g_malloc0(feature->struct_size);
   member->sType = feature->type;
   if (request->structs->len)
      ((VkBaseOutStructure *)request->structs->pdata[request->structs->len - 1])->pNext = member;
   g_ptr_array_add(request->structs, member);
   return (VkBool32 *)((char *)member + feature->offset);
}

static bool
is_offered(const struct run_driver *driver, const struct feature *feature)
{
   if (feature->extension && !g_hash_table_contains(driver->extensions, feature->extension))
      return false;

   g_autofree VkBaseOutStructure *query = g_malloc0(feature->struct_size);
   query->sType = feature->type;
   VkPhysicalDeviceFeatures2 head = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, query};
   vkGetPhysicalDeviceFeatures2(driver->physical,
                                feature->type == head.sType ? (void *)query : &head);
   return *(VkBool32 *)((char *)query + feature->offset);
}

/* Features that change the compiled code are on only for the scripts that name them. */
static bool
is_on_by_default(const struct feature *feature)
{
   return !feature->extension && !g_str_has_prefix(feature->name, "robust") &&
          !g_str_has_prefix(feature->name, "sparse");
}

static void
request_extension(struct request *request, const char *name)
{
   if (!g_ptr_array_find_with_equal_func(request->extensions, name, g_str_equal, NULL))
      g_ptr_array_add(request->extensions, (char *)name);
}

static bool
request_name(const struct run_driver *driver, struct request *request, const char *name)
{
   if (g_hash_table_contains(driver->extensions, name)) {
      request_extension(request, name);
      g_string_append_printf(request->key, " %s", name);
      return true;
   }

   for (const struct feature *feature = features; feature < features + G_N_ELEMENTS(features);
        feature++) {
      if (strcmp(feature->name, name) != 0 || !is_offered(driver, feature))
         continue;
      if (is_on_by_default(feature))
         return true;

      *feature_flag(request, feature) = true;
      if (feature->extension)
         request_extension(request, feature->extension);
      g_string_append_printf(request->key, " %s", name);
      return strcmp(name, "robustBufferAccess2") != 0 ||
             request_name(driver, request, "robustBufferAccess");
   }
   return false;
}

static struct run_device *
create_device(const struct run_driver *driver, struct request *request, GError **error)
{
   for (const struct feature *feature = features; !feature->extension; feature++) {
      if (is_on_by_default(feature))
         *feature_flag(request, feature) = is_offered(driver, feature);
   }

   const float priority = 1;
   const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = driver->queue_family, .queueCount = 1,
                                          .pQueuePriorities = &priority};
   const VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      request->structs->pdata[0],
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = request->extensions->len,
      .ppEnabledExtensionNames = (const char *const *)request->extensions->pdata,
   };
   const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .queueFamilyIndex = driver->queue_family};
   const VkSamplerCreateInfo sampler = {
      VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
      .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
      .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
      .addressModeW = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
      .maxLod = VK_LOD_CLAMP_NONE,
   };

   struct run_device *device = g_new0(struct run_device, 1);
   device->physical = driver->physical;
   device->limits = driver->properties.limits;
   bool made = RUN_TRY(vkCreateDevice, driver->physical, &info, NULL, &device->device) &&
               RUN_TRY(vkCreateCommandPool, device->device, &pool, NULL, &device->pool) &&
               RUN_TRY(vkCreateSampler, device->device, &sampler, NULL, &device->sampler);

   const VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = device->pool,
                                                 .commandBufferCount = 1};
   if (!made || !RUN_TRY(vkAllocateCommandBuffers, device->device, &commands, &device->commands)) {
      free_device(device);
      return NULL;
   }
   vkGetDeviceQueue(device->device, driver->queue_family, 0, &device->queue);
   return device;
}

static bool
request_all(const struct run_driver *driver, struct request *request, const struct script *script,
            GError **error)
{
   const VkPhysicalDeviceVulkan13Properties *sizes = &driver->properties13;
   if (script->vulkan_version > driver->properties.apiVersion)
      return run_skip(error, "the device lacks this version of Vulkan");
   if (script->subgroup_size && (script->subgroup_size < sizes->minSubgroupSize ||
                                 script->subgroup_size > sizes->maxSubgroupSize))
      return run_skip(error, "the device lacks subgroups of %u", script->subgroup_size);

   for (unsigned i = 0; i < script->requirements->len; i++) {
      const char *name = script->requirements->pdata[i];
      if (!request_name(driver, request, name))
         return run_skip(error, "the device has no feature or extension named %s", name);
   }
   return true;
}

struct run_device *
run_driver_device(struct run_driver *driver, const struct script *script, GError **error)
{
   g_autoptr(GPtrArray) structs = g_ptr_array_new_with_free_func(g_free);
   g_autoptr(GPtrArray) extensions = g_ptr_array_new();
   g_autoptr(GString) key = g_string_new(NULL);
   struct request request = {structs, extensions, key};
   if (!request_all(driver, &request, script, error))
      return NULL;

   struct run_device *device = g_hash_table_lookup(driver->devices, key->str);
   if (!device && (device = create_device(driver, &request, error)))
      g_hash_table_insert(driver->devices, g_strdup(key->str), device);
   return device;
}

static void
barrier_after_all(VkCommandBuffer commands, VkPipelineStageFlags stages, VkAccessFlags access)
{
   const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                    VK_ACCESS_MEMORY_WRITE_BIT, access};
   vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stages, 0, 1, &barrier, 0,
                        NULL, 0, NULL);
}

bool
run_device_begin(struct run_device *device, GError **error)
{
   const VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                           .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
   if (!RUN_TRY(vkResetCommandPool, device->device, device->pool, 0) ||
       !RUN_TRY(vkBeginCommandBuffer, device->commands, &begin))
      return false;

   barrier_after_all(device->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                     VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
   return true;
}

bool
run_device_submit(struct run_device *device, GError **error)
{
   const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                .pCommandBuffers = &device->commands};
   barrier_after_all(device->commands, VK_PIPELINE_STAGE_HOST_BIT,
                     VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
   return RUN_TRY(vkEndCommandBuffer, device->commands) &&
          RUN_TRY(vkQueueSubmit, device->queue, 1, &submit, VK_NULL_HANDLE) &&
          RUN_TRY(vkQueueWaitIdle, device->queue);
}
