//! The device, its memory and its queue.

use anyhow::{Context, Result, ensure};
use ash::{ext, khr, vk};
use std::ffi::{CStr, c_void};
use std::sync::{Mutex, PoisonError};

/// The errors of the validation layer that no step has reported yet.
static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) struct Device {
    _entry: ash::Entry,
    pub raw: ash::Device,
    pub feedback: ext::transform_feedback::Device,
    pub mesh: ext::mesh_shader::Device,
    pub scenes: khr::acceleration_structure::Device,
    /// What a buffer needs to be part of an acceleration structure, if the device has those.
    pub scene_usage: vk::BufferUsageFlags,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    memory_types: Vec<vk::MemoryType>,
    /// The buffer that the last image was read through.
    pub readback: std::cell::Cell<Option<super::resources::Buffer>>,
}

unsafe extern "system" fn note_message(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data for the duration of the call.
    let message = unsafe { (*data).message_as_c_str() }.unwrap_or_default();
    MESSAGES
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(message.to_string_lossy().replace('\n', " "));
    vk::FALSE
}

unsafe fn create_instance(entry: &ash::Entry, validate: bool) -> Result<ash::Instance> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let extensions = [ext::debug_utils::NAME.as_ptr()];
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    if validate {
        info = info.enabled_layer_names(&layers).enabled_extension_names(&extensions);
    }
    let messenger = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR)
        .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
        .pfn_user_callback(Some(note_message));
    // SAFETY: the create infos are complete and outlive the calls.
    unsafe {
        let instance = entry.create_instance(&info, None)?;
        if validate {
            ext::debug_utils::Instance::new(entry, &instance)
                .create_debug_utils_messenger(&messenger, None)?;
        }
        Ok(instance)
    }
}

/// Turns on every feature of these extensions that the device has.
unsafe fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
) -> Result<ash::Device> {
    // SAFETY: `physical` belongs to `instance`, and each chained struct outlives the calls.
    unsafe {
        let offered = instance.enumerate_device_extension_properties(physical)?;
        let is_offered = |name: &CStr| {
            offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
        };
        let mut core_1_1 = vk::PhysicalDeviceVulkan11Features::default();
        let mut core_1_2 = vk::PhysicalDeviceVulkan12Features::default();
        let mut core_1_3 = vk::PhysicalDeviceVulkan13Features::default();
        let mut features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut core_1_1)
            .push_next(&mut core_1_2)
            .push_next(&mut core_1_3);
        let mut names: Vec<_> =
            [ext::shader_stencil_export::NAME, khr::deferred_host_operations::NAME]
                .into_iter()
                .filter(|name| is_offered(name))
                .map(CStr::as_ptr)
                .collect();
        macro_rules! extensions {
            ($($name:expr => $features:ty,)*) => {$(
                let mut chained = <$features>::default();
                if is_offered($name) {
                    names.push($name.as_ptr());
                    features = features.push_next(&mut chained);
                }
            )*};
        }
        extensions! {
            ext::robustness2::NAME => vk::PhysicalDeviceRobustness2FeaturesEXT,
            ext::fragment_shader_interlock::NAME => vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT,
            ext::transform_feedback::NAME => vk::PhysicalDeviceTransformFeedbackFeaturesEXT,
            ext::mesh_shader::NAME => vk::PhysicalDeviceMeshShaderFeaturesEXT,
            ext::shader_image_atomic_int64::NAME => vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT,
            khr::acceleration_structure::NAME => vk::PhysicalDeviceAccelerationStructureFeaturesKHR,
            khr::ray_query::NAME => vk::PhysicalDeviceRayQueryFeaturesKHR,
            c"VK_KHR_compute_shader_derivatives" => vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV,
            khr::shader_maximal_reconvergence::NAME => vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
            khr::shader_quad_control::NAME => vk::PhysicalDeviceShaderQuadControlFeaturesKHR,
            khr::shader_clock::NAME => vk::PhysicalDeviceShaderClockFeaturesKHR,
        }
        instance.get_physical_device_features2(physical, &mut features);
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names);
        Ok(instance.create_device(physical, &info.push_next(&mut features), None)?)
    }
}

impl Device {
    pub fn new(validate: bool) -> Result<Self> {
        // SAFETY: each handle comes from the call before it. Queue family 0 does everything on all
        // drivers.
        unsafe {
            let entry = ash::Entry::load().context("cannot load Vulkan")?;
            let instance = create_instance(&entry, validate).context("cannot start Vulkan")?;
            let physical = *instance
                .enumerate_physical_devices()?
                .first()
                .context("there is no Vulkan device")?;
            let raw = create_device(&instance, physical)?;
            let pool = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let pool = raw.create_command_pool(&pool, None)?;
            let commands =
                vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            Ok(Self {
                feedback: ext::transform_feedback::Device::new(&instance, &raw),
                mesh: ext::mesh_shader::Device::new(&instance, &raw),
                scenes: khr::acceleration_structure::Device::new(&instance, &raw),
                scene_usage: match instance.get_device_proc_addr(
                    raw.handle(),
                    c"vkCreateAccelerationStructureKHR".as_ptr(),
                ) {
                    Some(_) => {
                        vk::BufferUsageFlags::ACCELERATION_STRUCTURE_STORAGE_KHR
                            | vk::BufferUsageFlags::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR
                    }
                    None => Default::default(),
                },
                queue: raw.get_device_queue(0, 0),
                commands: raw.allocate_command_buffers(&commands)?[0],
                memory_types: instance
                    .get_physical_device_memory_properties(physical)
                    .memory_types_as_slice()
                    .to_vec(),
                readback: Default::default(),
                _entry: entry,
                raw,
            })
        }
    }

    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        properties: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        let fits = |&index: &usize| {
            needs.memory_type_bits >> index & 1 != 0
                && self.memory_types[index].property_flags.contains(properties)
        };
        let index = (0..self.memory_types.len()).find(fits).context("no kind of memory fits")?;
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index as u32);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        // SAFETY: the type and the size come from the device.
        Ok(unsafe { self.raw.allocate_memory(&info.push_next(&mut flags), None) }?)
    }

    /// Records commands, runs them and waits until all that they wrote is visible.
    pub fn submit(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result<()> {
        let raw = &self.raw;
        let commands = [self.commands];
        let written = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
        let barrier =
            [written.dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        // SAFETY: the command buffer is idle, because each submission is waited for.
        unsafe {
            raw.begin_command_buffer(self.commands, &vk::CommandBufferBeginInfo::default())?;
            record(raw, self.commands);
            raw.cmd_pipeline_barrier(
                self.commands,
                all,
                all | vk::PipelineStageFlags::HOST,
                Default::default(),
                &barrier,
                &[],
                &[],
            );
            raw.end_command_buffer(self.commands)?;
            raw.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            raw.queue_wait_idle(self.queue)?;
        }
        let messages =
            std::mem::take(&mut *MESSAGES.lock().unwrap_or_else(PoisonError::into_inner));
        ensure!(messages.is_empty(), "the validation layer says: {}", messages.join(" "));
        Ok(())
    }
}
