// The little of Vulkan that VkFFT leaves to its caller: a device, buffers, and running commands.

#include <vulkan/vulkan.h>

#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(int status, const std::string &call) {
    if (status != 0) throw std::runtime_error(call + " failed with status " + std::to_string(status));
}

#define CHECK(call) check(call, #call)

struct Buffer {
    VkBuffer handle;
    // Null unless it is on the host.
    void *mapped;
};

// All that it makes lasts until the program ends.
struct Gpu {
    VkPhysicalDevice adapter = VK_NULL_HANDLE;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkFence fence;

    // Opens the first adapter whose name contains `name`.
    explicit Gpu(const std::string &name) {
        VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
        application.apiVersion = VK_API_VERSION_1_1;
        VkInstanceCreateInfo instance_info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
        VkInstance instance;
        CHECK(vkCreateInstance(&instance_info, nullptr, &instance));
        uint32_t count = 16;
        std::vector<VkPhysicalDevice> adapters(count);
        CHECK(vkEnumeratePhysicalDevices(instance, &count, adapters.data()));
        for (uint32_t index = 0; index < count && !adapter; index++) {
            VkPhysicalDeviceProperties properties;
            vkGetPhysicalDeviceProperties(adapters[index], &properties);
            if (std::string(properties.deviceName).find(name) != std::string::npos) adapter = adapters[index];
        }
        if (!adapter) throw std::runtime_error("no Vulkan adapter is called \"" + name + "\"");

        std::vector<VkQueueFamilyProperties> families(count = 16);
        vkGetPhysicalDeviceQueueFamilyProperties(adapter, &count, families.data());
        uint32_t family = 0;
        while (!(families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT)) family++;
        const float priority = 1;
        VkDeviceQueueCreateInfo queue_info{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
        VkPhysicalDeviceFeatures offered, wanted{};
        vkGetPhysicalDeviceFeatures(adapter, &offered);
        wanted.shaderFloat64 = offered.shaderFloat64;
        VkDeviceCreateInfo device_info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue_info};
        device_info.pEnabledFeatures = &wanted;
        CHECK(vkCreateDevice(adapter, &device_info, nullptr, &device));
        vkGetDeviceQueue(device, family, 0, &queue);
        VkCommandPoolCreateInfo pool_info{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
        CHECK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
        VkFenceCreateInfo fence_info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        CHECK(vkCreateFence(device, &fence_info, nullptr, &fence));
    }

    Buffer on_device(VkDeviceSize bytes) const { return allocate(bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT); }

    Buffer on_host(VkDeviceSize bytes) const {
        return allocate(bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    }

    // Records commands, which see all that came before them, and waits until they have run.
    void run(const std::function<void(VkCommandBuffer)> &record) const {
        VkCommandBufferAllocateInfo allocation{
            VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        VkCommandBuffer commands;
        CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
        VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
        CHECK(vkBeginCommandBuffer(commands, &begin));
        record(commands);
        VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
        const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
        vkCmdPipelineBarrier(commands, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
        CHECK(vkEndCommandBuffer(commands));
        VkSubmitInfo submission{VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 0, nullptr, nullptr, 1, &commands};
        CHECK(vkQueueSubmit(queue, 1, &submission, fence));
        CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(device, 1, &fence));
        vkFreeCommandBuffers(device, pool, 1, &commands);
    }

    void copy(Buffer from, Buffer to, VkDeviceSize bytes) const {
        const VkBufferCopy region{0, 0, bytes};
        run([&](VkCommandBuffer commands) { vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &region); });
    }

  private:
    Buffer allocate(VkDeviceSize bytes, VkMemoryPropertyFlags flags) const {
        const VkBufferUsageFlags usage =
            VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT;
        VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes, usage};
        Buffer buffer{};
        CHECK(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
        VkMemoryRequirements needs;
        vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
        VkPhysicalDeviceMemoryProperties offered;
        vkGetPhysicalDeviceMemoryProperties(adapter, &offered);
        for (uint32_t type = 0; type < offered.memoryTypeCount; type++) {
            if (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & flags) != flags) continue;
            VkMemoryAllocateInfo allocation{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
            VkDeviceMemory memory;
            CHECK(vkAllocateMemory(device, &allocation, nullptr, &memory));
            CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
            if (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) CHECK(vkMapMemory(device, memory, 0, bytes, 0, &buffer.mapped));
            return buffer;
        }
        throw std::runtime_error("the adapter has no memory of the kind needed");
    }
};
