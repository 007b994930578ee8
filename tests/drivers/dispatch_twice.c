/* SPDX-License-Identifier: MIT */

/* dispatch_twice BARRIER FILE.comp: runs one workgroup, a barrier and the workgroup again, and
 * prints the first word of a page that starts as zeros. Bindings 0 and 1 are two imports of that
 * page, at different device addresses. A script can ask for neither that nor a weak barrier.
 *
 * BARRIER is "image", or the bits of a memory barrier's destination access: 0 for no memory.
 */

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#include "run/devices.h"
#include "shader/glsl.h"

#define CHECK(call) g_assert_cmpint(call, ==, VK_SUCCESS)
#define COMPUTE     VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT
#define BINDINGS    2

static alignas(4096) uint32_t page[1024];

/* What is here at the end goes with the process. */
static struct run_driver *driver;
static struct run_device *gpu;

static VkDeviceMemory
allocate(VkMemoryRequirements needs, const void *import)
{
   const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, import, needs.size,
                                      g_bit_nth_lsf(needs.memoryTypeBits, -1)};
   VkDeviceMemory memory;
   CHECK(vkAllocateMemory(gpu->device, &info, NULL, &memory));
   return memory;
}

#define PROC(name) ((PFN_vk##name)vkGetDeviceProcAddr(gpu->device, "vk" #name))

static VkBuffer
import_page(void)
{
   const VkExternalMemoryHandleTypeFlagBits type =
      VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
   const VkBufferCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .pNext =
         &(VkExternalMemoryBufferCreateInfo){VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO,
                                             .handleTypes = type},
      .size = sizeof(page),
      .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
   };
   VkBuffer buffer;
   CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer));

   VkMemoryHostPointerPropertiesEXT host = {VK_STRUCTURE_TYPE_MEMORY_HOST_POINTER_PROPERTIES_EXT};
   CHECK(PROC(GetMemoryHostPointerPropertiesEXT)(gpu->device, type, page, &host));
   const VkImportMemoryHostPointerInfoEXT import = {
      VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, NULL, type, page};
   const VkMemoryRequirements needs = {sizeof(page), .memoryTypeBits = host.memoryTypeBits};
   CHECK(vkBindBufferMemory(gpu->device, buffer, allocate(needs, &import), 0));
   return buffer;
}

static VkPipelineLayout
bind_page(void)
{
   VkDescriptorSetLayoutBinding bindings[BINDINGS];
   VkDescriptorBufferInfo buffers[BINDINGS];
   VkWriteDescriptorSet writes[BINDINGS];
   for (uint32_t i = 0; i < BINDINGS; i++) {
      const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
      bindings[i] = (VkDescriptorSetLayoutBinding){i, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
      buffers[i] = (VkDescriptorBufferInfo){import_page(), 0, VK_WHOLE_SIZE};
      writes[i] = (VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstBinding = i,
                                         .descriptorCount = 1, type, .pBufferInfo = &buffers[i]};
   }

   const VkDescriptorSetLayoutCreateInfo set_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL,
      VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR, BINDINGS, bindings};
   VkDescriptorSetLayout set;
   CHECK(vkCreateDescriptorSetLayout(gpu->device, &set_info, NULL, &set));
   const VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1, &set};
   VkPipelineLayout layout;
   CHECK(vkCreatePipelineLayout(gpu->device, &info, NULL, &layout));
   const PFN_vkCmdPushDescriptorSetKHR push = PROC(CmdPushDescriptorSetKHR);
   push(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, BINDINGS, writes);
   return layout;
}

static void
bind_shader(const char *path, VkPipelineLayout layout)
{
   g_autofree char *text = NULL;
   g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
   g_autoptr(GBytes) spirv = glsl_to_spirv(&(struct glsl_source){path, text, STAGE_COMPUTE},
                                           &(struct glsl_options){0}, NULL, NULL, NULL);
   VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
   module.pCode = g_bytes_get_data(spirv, &module.codeSize);

   VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
      .layout = layout,
   };
   CHECK(vkCreateShaderModule(gpu->device, &module, NULL, &info.stage.module));
   VkPipeline pipeline;
   CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
   vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

static void
image_barrier(void)
{
   const VkImageCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .format = VK_FORMAT_R32_UINT,
      .extent = {1, 1, 1},
      .mipLevels = 1,
      .arrayLayers = 1,
      .samples = VK_SAMPLE_COUNT_1_BIT,
      .usage = VK_IMAGE_USAGE_STORAGE_BIT,
   };
   VkImageMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
      .dstAccessMask = VK_ACCESS_SHADER_READ_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, .levelCount = 1, .layerCount = 1},
   };
   CHECK(vkCreateImage(gpu->device, &info, NULL, &barrier.image));
   VkMemoryRequirements needs;
   vkGetImageMemoryRequirements(gpu->device, barrier.image, &needs);
   CHECK(vkBindImageMemory(gpu->device, barrier.image, allocate(needs, NULL), 0));
   vkCmdPipelineBarrier(gpu->commands, COMPUTE, COMPUTE, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static void
memory_barrier(VkAccessFlags access)
{
   const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                    access ? VK_ACCESS_SHADER_WRITE_BIT : 0, access};
   vkCmdPipelineBarrier(gpu->commands, COMPUTE, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier,
                        0, NULL, 0, NULL);
}

int
main(int argc, char **argv)
{
   g_assert_cmpint(argc, ==, 3);
   struct script *needs = script_parse(
      argv[0], "[require]\nVK_EXT_external_memory_host\nVK_KHR_push_descriptor\n[test]\n", NULL);
   driver = run_driver_open(NULL);
   g_assert_true(needs && driver);
   gpu = run_driver_device(driver, needs, NULL);
   g_assert_true(gpu && run_device_begin(gpu, NULL));
   script_free(needs);

   bind_shader(argv[2], bind_page());
   vkCmdDispatch(gpu->commands, 1, 1, 1);
   if (g_str_equal(argv[1], "image"))
      image_barrier();
   else
      memory_barrier(strtoul(argv[1], NULL, 0));
   vkCmdDispatch(gpu->commands, 1, 1, 1);

   g_assert_true(run_device_submit(gpu, NULL));
   printf("%u\n", page[0]);
   return 0;
}
