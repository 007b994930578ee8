/* SPDX-License-Identifier: MIT */

/* with_layout KIND FILE.spv: compiles a compute shader with three storage buffers, of which the
 * second is of a kind that the memlift command never infers.
 */

#include <glib.h>
#include <vulkan/vulkan.h>

#define CHECK(call) g_assert_cmpint(call, ==, VK_SUCCESS)

static VkDevice
create_device(VkInstance instance)
{
   static const char *const extensions[] = {
      VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME,
      VK_EXT_DESCRIPTOR_HEAP_EXTENSION_NAME,
      VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME,
   };
   VkPhysicalDevice gpu;
   CHECK(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu));

   VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT mutables = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, NULL, VK_TRUE};
   VkPhysicalDeviceDescriptorHeapFeaturesEXT heaps = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_FEATURES_EXT, &mutables, VK_TRUE};
   VkPhysicalDeviceDescriptorBufferFeaturesEXT buffers = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
      .pNext = &heaps,
      .descriptorBuffer = VK_TRUE,
   };
   const VkPhysicalDeviceVulkan12Features features = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &buffers,
      .descriptorBindingPartiallyBound = VK_TRUE,
      .descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE,
   };
   const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueCount = 1,
      .pQueuePriorities = &(float){1},
   };
   const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = G_N_ELEMENTS(extensions),
      .ppEnabledExtensionNames = extensions,
   };
   VkDevice device;
   CHECK(vkCreateDevice(gpu, &info, NULL, &device));
   return device;
}

static VkPipelineLayout
create_layout(VkDevice device, const char *kind)
{
   VkDescriptorSetLayoutBinding bindings[3];
   VkDescriptorBindingFlags flags[G_N_ELEMENTS(bindings)] = {0};
   for (uint32_t i = 0; i < G_N_ELEMENTS(bindings); i++) {
      bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                   VK_SHADER_STAGE_COMPUTE_BIT, NULL};
   }
   const VkMutableDescriptorTypeListEXT types[] = {{0}, {1, &bindings[0].descriptorType}, {0}};
   const VkMutableDescriptorTypeCreateInfoEXT mutable_info = {
      VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, NULL, G_N_ELEMENTS(types), types};
   const VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO,
      .bindingCount = G_N_ELEMENTS(flags),
      .pBindingFlags = flags,
   };
   VkDescriptorSetLayoutCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .pNext = &flags_info,
      .bindingCount = G_N_ELEMENTS(bindings),
      .pBindings = bindings,
   };

   if (g_str_equal(kind, "partially-bound")) {
      flags[1] = VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;
   } else if (g_str_equal(kind, "update-after-bind")) {
      flags[1] = VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT;
      info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;
   } else if (g_str_equal(kind, "dynamic")) {
      bindings[1].descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
   } else if (g_str_equal(kind, "mutable")) {
      bindings[1].descriptorType = VK_DESCRIPTOR_TYPE_MUTABLE_EXT;
      info.pNext = &mutable_info;
   } else if (g_str_equal(kind, "descriptor-buffer")) {
      info.flags = VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
   } else {
      g_assert_cmpstr(kind, ==, "plain");
   }

   VkDescriptorSetLayout set;
   CHECK(vkCreateDescriptorSetLayout(device, &info, NULL, &set));
   const VkPipelineLayoutCreateInfo layout_info = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = 1,
      .pSetLayouts = &set,
   };
   VkPipelineLayout layout;
   CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
   return layout;
}

int
main(int argc, char **argv)
{
   g_autofree char *code = NULL;
   VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
   g_assert_true(argc == 3 && g_file_get_contents(argv[2], &code, &module.codeSize, NULL));
   module.pCode = (const void *)code;

   const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .apiVersion = VK_API_VERSION_1_3,
   };
   const VkInstanceCreateInfo instance_info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
   };
   VkInstance instance;
   CHECK(vkCreateInstance(&instance_info, NULL, &instance));
   VkDevice device = create_device(instance);

   VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .stage.pName = "main",
   };
   const VkPipelineCreateFlags2CreateInfo heap_flags = {
      VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
      VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT};
   const VkDescriptorSetAndBindingMappingEXT mapping = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT,
      .bindingCount = 3,
      .resourceMask = VK_SPIRV_RESOURCE_TYPE_ALL_EXT,
      .source = VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT,
      .sourceData.constantOffset.heapArrayStride = 64,
   };
   const VkShaderDescriptorSetAndBindingMappingInfoEXT mappings = {
      VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, NULL, 1, &mapping};
   if (g_str_equal(argv[1], "heap")) {
      info.pNext = &heap_flags;
      info.stage.pNext = &mappings;
   } else {
      info.layout = create_layout(device, argv[1]);
   }
   if (g_str_equal(argv[1], "descriptor-buffer"))
      info.flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
   CHECK(vkCreateShaderModule(device, &module, NULL, &info.stage.module));

   VkPipeline pipeline;
   CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
   return 0;
}
