//! Asks the driver what it made of a shader. Nothing is run, and every object lives until the process ends.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use ash::khr::pipeline_executable_properties as executables;
use ash::vk;

pub struct Spirv {
    pub words: Vec<u32>,
    pub bindings: Vec<(u32, vk::DescriptorType)>,
}

pub struct Driver {
    /// Keeps Vulkan's loader in memory.
    _entry: ash::Entry,
    device: ash::Device,
    executables: executables::Device,
}

impl Driver {
    /// With robust buffer access, as wgpu opens a device, since that limits which loads the compiler may merge.
    pub fn open() -> Result<Self> {
        // SAFETY: the system's loader is trusted, and each call gets valid handles and structs that outlive it.
        unsafe {
            let entry = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let instance = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = entry.create_instance(&instance, None)?;
            let card = *instance.enumerate_physical_devices()?.first().context("it lists no card")?;
            let features = instance.get_physical_device_features(card);
            let mut reports =
                vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default().pipeline_executable_info(true);
            let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let extensions = [executables::NAME.as_ptr(), ash::ext::robustness2::NAME.as_ptr()];
            let device = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .enabled_features(&features)
                .push_next(&mut reports)
                .push_next(&mut robustness);
            let device = instance.create_device(card, &device, None)?;
            Ok(Self { executables: executables::Device::new(&instance, &device), device, _entry: entry })
        }
    }

    /// The compiler's statistics, and the machine code as text.
    pub fn compile(&self, shader: &Spirv) -> Result<(BTreeMap<String, u64>, String)> {
        let executable = vk::PipelineExecutableInfoKHR::default().pipeline(self.pipeline(shader)?);
        let mut statistics = BTreeMap::new();
        // SAFETY: the pipeline was made to report these. RADV's statistics are all u64. The last form's `p_data`
        // points to `data_size` bytes of `code`, and the others' are null.
        unsafe {
            for statistic in self.executables.get_pipeline_executable_statistics(&executable)? {
                statistics.insert(statistic.name_as_c_str()?.to_str()?.to_owned(), statistic.value.u64);
            }
            let mut forms = self.executables.get_pipeline_executable_internal_representations(&executable)?;
            let assembly = forms.last_mut().context("the driver gives no machine code")?;
            let mut code = vec![0u8; assembly.data_size];
            assembly.p_data = code.as_mut_ptr().cast();
            let fill = self.executables.fp().get_pipeline_executable_internal_representations_khr;
            fill(self.device.handle(), &executable, &mut (forms.len() as u32), forms.as_mut_ptr()).result()?;
            Ok((statistics, String::from_utf8(code)?.trim_end_matches('\0').into()))
        }
    }

    fn pipeline(&self, Spirv { words, bindings }: &Spirv) -> Result<vk::Pipeline> {
        let (device, compute) = (&self.device, vk::ShaderStageFlags::COMPUTE);
        let binding = |&(binding, descriptor_type): &(u32, vk::DescriptorType)| vk::DescriptorSetLayoutBinding {
            binding,
            descriptor_type,
            descriptor_count: 1,
            stage_flags: compute,
            ..Default::default()
        };
        let bindings: Vec<_> = bindings.iter().map(binding).collect();
        let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
            | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
        // SAFETY: naga has validated the module, the layout has all its bindings, and the structs outlive each call.
        unsafe {
            let set = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let sets = [device.create_descriptor_set_layout(&set, None)?];
            let layout =
                device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(compute).module(module).name(c"main");
            let pipeline = vk::ComputePipelineCreateInfo::default().flags(flags).stage(stage).layout(layout);
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None);
            Ok(made.map_err(|(_, cause)| cause)?[0])
        }
    }
}
