//! Acceleration structures, each made from a buffer of triangles.

use super::device::Device;
use anyhow::Result;
use ash::vk;

/// The one instance of a scene: its number, its hit group offset, and how far it is moved along z.
const INSTANCE_ID: u32 = 7;
const HIT_GROUP_OFFSET: u32 = 3;
const INSTANCE_Z: f32 = 1.0;
const VERTEX_BYTES: usize = 12;

impl Device {
    /// The address of a new buffer with this content.
    fn addressed(&self, data: &[u8], size: usize) -> Result<u64> {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer(data, size)?.raw);
        // SAFETY: every buffer is made with an address.
        Ok(unsafe { self.raw.get_buffer_device_address(&info) })
    }

    fn build(
        &self,
        geometry: vk::AccelerationStructureGeometryKHR,
        count: u32,
    ) -> Result<vk::AccelerationStructureKHR> {
        use vk::AccelerationStructureTypeKHR as Level;
        let is_top = geometry.geometry_type == vk::GeometryTypeKHR::INSTANCES;
        let level = if is_top { Level::TOP_LEVEL } else { Level::BOTTOM_LEVEL };
        let geometries = [geometry];
        let info = vk::AccelerationStructureBuildGeometryInfoKHR::default()
            .ty(level)
            .geometries(&geometries);
        let mut sizes = Default::default();
        let on_device = vk::AccelerationStructureBuildTypeKHR::DEVICE;
        // SAFETY: the storage and the scratch have the sizes that the device asks for.
        unsafe {
            self.scenes.get_acceleration_structure_build_sizes(
                on_device,
                &info,
                &[count],
                &mut sizes,
            );
            let size = sizes.acceleration_structure_size;
            let device_address = self.addressed(&[], sizes.build_scratch_size.max(1) as usize)?;
            let storage = self.buffer(&[], size as usize)?.raw;
            let created = vk::AccelerationStructureCreateInfoKHR::default()
                .buffer(storage)
                .size(size)
                .ty(level);
            let structure = self.scenes.create_acceleration_structure(&created, None)?;
            let info = info
                .dst_acceleration_structure(structure)
                .scratch_data(vk::DeviceOrHostAddressKHR { device_address });
            let range =
                [vk::AccelerationStructureBuildRangeInfoKHR::default().primitive_count(count)];
            self.submit(|_, commands| {
                self.scenes.cmd_build_acceleration_structures(commands, &[info], &[&range]);
            })?;
            Ok(structure)
        }
    }

    /// A scene with one instance of these triangles, which are not opaque.
    pub fn scene(&self, vertices: &[u8]) -> Result<vk::AccelerationStructureKHR> {
        let count = (vertices.len() / VERTEX_BYTES) as u32;
        let device_address = self.addressed(vertices, 0)?;
        let triangles = vk::AccelerationStructureGeometryTrianglesDataKHR::default()
            .vertex_format(vk::Format::R32G32B32_SFLOAT)
            .vertex_data(vk::DeviceOrHostAddressConstKHR { device_address })
            .vertex_stride(VERTEX_BYTES as u64)
            .max_vertex(count.saturating_sub(1))
            .index_type(vk::IndexType::NONE_KHR);
        let geometry = vk::AccelerationStructureGeometryKHR::default();
        let mesh = self.build(
            geometry.geometry(vk::AccelerationStructureGeometryDataKHR { triangles }),
            count / 3,
        )?;
        let mesh =
            vk::AccelerationStructureDeviceAddressInfoKHR::default().acceleration_structure(mesh);
        // SAFETY: the structure has just been built.
        let address = unsafe { self.scenes.get_acceleration_structure_device_address(&mesh) };

        // The fields of `VkAccelerationStructureInstanceKHR`, with a mask that every ray hits.
        let transform =
            [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, INSTANCE_Z].map(f32::to_bits);
        let rest =
            [0xff << 24 | INSTANCE_ID, HIT_GROUP_OFFSET, address as u32, (address >> 32) as u32];
        let instance: Vec<u8> =
            transform.into_iter().chain(rest).flat_map(u32::to_le_bytes).collect();
        let data =
            vk::DeviceOrHostAddressConstKHR { device_address: self.addressed(&instance, 0)? };
        let instances = vk::AccelerationStructureGeometryInstancesDataKHR::default().data(data);
        let geometry = geometry.geometry_type(vk::GeometryTypeKHR::INSTANCES);
        self.build(geometry.geometry(vk::AccelerationStructureGeometryDataKHR { instances }), 1)
    }
}
