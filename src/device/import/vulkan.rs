//! Imports through `VK_EXT_external_memory_host`, which wgpu doesn't offer.

use ash::ext::external_memory_host as extension;
use ash::vk;
use wgpu::hal::api::Vulkan;

use super::PAGE;
use crate::device::buffer::NEEDED_USAGES;

const HOST: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// The descriptor must ask for nothing that the adapter lacks.
pub fn open(adapter: &wgpu::Adapter, descriptor: &wgpu::DeviceDescriptor) -> Option<(wgpu::Device, wgpu::Queue)> {
    // `request_device` would add this.
    let level = adapter.features() & wgpu::Features::CORE_FEATURES_AND_LIMITS;
    let descriptor =
        wgpu::DeviceDescriptor { required_features: descriptor.required_features | level, ..descriptor.clone() };
    let wgpu::DeviceDescriptor { required_features, required_limits, memory_hints, .. } = &descriptor;
    // SAFETY: the device is opened from this adapter and this descriptor, with one more extension. The adapter has
    // that, and also Vulkan 1.1, on which the extension and the query depend.
    unsafe {
        let hal = adapter.as_hal::<Vulkan>()?;
        let (instance, capabilities) = (hal.shared_instance(), hal.physical_device_capabilities());
        let version = instance.instance_api_version().min(capabilities.properties().api_version);
        if version < vk::API_VERSION_1_1 || !capabilities.supports_extension(extension::NAME) {
            return None;
        }
        let mut importing = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut importing);
        instance.raw_instance().get_physical_device_properties2(hal.raw_physical_device(), &mut properties);
        if importing.min_imported_host_pointer_alignment > PAGE as u64 {
            return None;
        }
        let extend: Box<wgpu::hal::vulkan::CreateDeviceCallback> = Box::new(|it| it.extensions.push(extension::NAME));
        let opened = hal.open_with_callback(*required_features, required_limits, memory_hints, Some(extend)).ok()?;
        adapter.create_device_from_hal(opened, &descriptor).ok()
    }
}

/// `None` if the device lacks the extension, or the driver refuses these pages, as it may if they are read-only.
///
/// # Safety
///
/// They must be whole pages, which stay mapped until the buffer is destroyed.
pub unsafe fn import(device: &wgpu::Device, pages: *mut u8, size: u64) -> Option<wgpu::Buffer> {
    use vk::BufferUsageFlags as Usage;
    // SAFETY: each handle is of this device, and is destroyed here or handed to wgpu with its true size and usages.
    unsafe {
        let hal = device.as_hal::<Vulkan>().filter(|hal| hal.enabled_device_extensions().contains(&extension::NAME))?;
        let (raw, mut external) = (hal.raw_device(), vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST));
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let buffer = vk::BufferCreateInfo::default().size(size).usage(usage).push_next(&mut external);
        let buffer = raw.create_buffer(&buffer, None).ok()?;
        let Some(memory) = bind(&hal, buffer, pages, size) else {
            raw.destroy_buffer(buffer, None);
            return None;
        };
        let buffer = wgpu::hal::vulkan::Buffer::from_raw_managed(buffer, memory, 0, size);
        let descriptor = wgpu::BufferDescriptor {
            label: Some("ndgpu import"),
            size,
            usage: NEEDED_USAGES,
            mapped_at_creation: false,
        };
        Some(device.create_buffer_from_hal::<Vulkan>(buffer, &descriptor))
    }
}

/// Makes the pages a new buffer's memory. The caller keeps to [`import`]'s terms.
unsafe fn bind(
    hal: &wgpu::hal::vulkan::Device,
    buffer: vk::Buffer,
    pages: *mut u8,
    size: u64,
) -> Option<vk::DeviceMemory> {
    let (device, instance) = (hal.raw_device(), hal.shared_instance().raw_instance());
    // SAFETY: the extension is on, and the memory has a type and a size that suit both the pages and the buffer.
    unsafe {
        let mut suitable = vk::MemoryHostPointerPropertiesEXT::default();
        let query = extension::Device::new(instance, device).fp().get_memory_host_pointer_properties_ext;
        query(device.handle(), HOST, pages.cast(), &mut suitable).result().ok()?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let types = instance.get_physical_device_memory_properties(hal.raw_physical_device()).memory_types;
        let suits = |&number: &u32| {
            (suitable.memory_type_bits & needs.memory_type_bits) >> number & 1 == 1
                && types[number as usize].property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
        };
        let number = (0..types.len() as u32).find(suits).filter(|_| needs.size <= size)?;
        let mut source = vk::ImportMemoryHostPointerInfoEXT::default().handle_type(HOST).host_pointer(pages.cast());
        let memory = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(number);
        let memory = device.allocate_memory(&memory.push_next(&mut source), None).ok()?;
        device.bind_buffer_memory(buffer, memory, 0).inspect_err(|_| device.free_memory(memory, None)).ok()?;
        Some(memory)
    }
}
