//! Draws a sprite off screen with a pair of Direct3D 11 shaders, and checks every pixel.

use dxshift::naga::Shader;
use dxshift::{Options, Side, Translator};
use std::borrow::Cow;
use wgpu::util::DeviceExt;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const VERTEX_SHADER: &[u8] = include_bytes!("../shaders/sprite.vs.dxbc");
const PIXEL_SHADER: &[u8] = include_bytes!("../shaders/sprite.ps.dxbc");

const SIZE: u32 = 64;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
const PICTURE: [[u8; 4]; 4] =
    [[200, 0, 0, 255], [0, 200, 0, 255], [0, 0, 200, 255], [200, 200, 200, 255]];
const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
/// The constant buffer: the sprite covers the top left quarter of the target, and its green is
/// halved.
const SPRITE: [[f32; 4]; 2] = [[-1.0, 1.0, 1.0, -1.0], [1.0, 0.5, 1.0, 1.0]];

fn main() -> Result<()> {
    let (mut translator, options) = (Translator::new(), Options::default());
    let vertex = translator.to_naga(VERTEX_SHADER, &options)?;
    let pixel = translator.to_naga(PIXEL_SHADER, &options)?;

    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let pipeline = pipeline(&device, &vertex, &pixel)?;
    let resources = resources(&device, &queue, &pipeline, [&vertex, &pixel])?;
    let pixels = draw(&device, &queue, &pipeline, &resources)?;

    for (index, &found) in pixels.iter().enumerate() {
        let (x, y) = (index % SIZE as usize, index / SIZE as usize);
        let [red, green, blue, alpha] =
            if x < 32 && y < 32 { PICTURE[x / 16 + 2 * (y / 16)] } else { [0; 4] };
        assert_eq!(found, [red, green / 2, blue, alpha], "the pixel at {x}, {y}");
    }
    println!("{} pixels are right on {}", pixels.len(), adapter.get_info().name);
    Ok(())
}

fn pipeline(
    device: &wgpu::Device,
    vertex: &Shader,
    pixel: &Shader,
) -> Result<wgpu::RenderPipeline> {
    let [vertex_module, pixel_module] = [vertex, pixel].map(|shader| {
        let source = wgpu::ShaderSource::Naga(Cow::Owned(shader.module.clone()));
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    });
    // Direct3D matches vertex attributes by semantic, and wgpu by location.
    let mut inputs =
        vertex.placements.varyings.iter().filter(|varying| varying.side == Side::Input);
    let uv = inputs
        .find(|it| vertex.interface.inputs[it.element].semantic == "TEXCOORD")
        .ok_or("no TEXCOORD")?;
    let corners = wgpu::VertexBufferLayout {
        array_stride: 8,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![uv.location => Float32x2],
    };
    Ok(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module: &vertex_module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(corners)],
        },
        fragment: Some(wgpu::FragmentState {
            module: &pixel_module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(FORMAT.into())],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }))
}

/// As in Direct3D, each stage has registers of its own.
fn resources(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    pipeline: &wgpu::RenderPipeline,
    [vertex, pixel]: [&Shader; 2],
) -> Result<wgpu::BindGroup> {
    let constants = buffer(device, bytemuck::cast_slice(&SPRITE), wgpu::BufferUsages::UNIFORM);
    let picture = square(2, wgpu::TextureUsages::TEXTURE_BINDING);
    let picture = device.create_texture_with_data(
        queue,
        &picture,
        Default::default(),
        PICTURE.as_flattened(),
    );
    let (view, sampler) =
        (picture.create_view(&Default::default()), device.create_sampler(&Default::default()));
    let entry = |shader: &Shader, register: &str, resource| -> Result<_> {
        let register = register.parse()?;
        let placement = shader
            .placements
            .descriptors
            .iter()
            .find(|it| it.register == register)
            .ok_or("unused")?;
        Ok(wgpu::BindGroupEntry { binding: placement.slot.binding, resource })
    };
    let entries = &[
        entry(vertex, "b0", constants.as_entire_binding())?,
        entry(pixel, "b0", constants.as_entire_binding())?,
        entry(pixel, "t0", wgpu::BindingResource::TextureView(&view))?,
        entry(pixel, "s0", wgpu::BindingResource::Sampler(&sampler))?,
    ];
    let layout = &pipeline.get_bind_group_layout(0);
    Ok(device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries }))
}

fn draw(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    pipeline: &wgpu::RenderPipeline,
    resources: &wgpu::BindGroup,
) -> Result<Vec<[u8; 4]>> {
    use wgpu::{BufferUsages, TextureUsages};
    let target = device
        .create_texture(&square(SIZE, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC));
    let corners = buffer(device, bytemuck::cast_slice(&CORNERS), BufferUsages::VERTEX);
    let copy = buffer(
        device,
        &[0; (4 * SIZE * SIZE) as usize],
        BufferUsages::COPY_DST | BufferUsages::MAP_READ,
    );

    let mut encoder = device.create_command_encoder(&Default::default());
    let view = &target.create_view(&Default::default());
    let colour = wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: Default::default(),
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(colour)],
        ..Default::default()
    });
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, resources, &[]);
    pass.set_vertex_buffer(0, corners.slice(..));
    pass.draw(0..4, 0..1);
    drop(pass);
    let layout =
        wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIZE), ..Default::default() };
    encoder.copy_texture_to_buffer(
        target.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &copy, layout },
        target.size(),
    );
    queue.submit([encoder.finish()]);

    copy.map_async(wgpu::MapMode::Read, .., |result| result.expect("the copy can be mapped"));
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(copy.get_mapped_range(..)?.as_chunks().0.to_vec())
}

fn buffer(device: &wgpu::Device, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

fn square(size: u32, usage: wgpu::TextureUsages) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: size, height: size, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}
