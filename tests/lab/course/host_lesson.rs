//! Tests the wgpu listing of the `host` lesson. `double_array` must match that listing exactly.

use std::error::Error;

use wgpu::*;

use crate::support::open_gpu;
use gpulab::course::Lesson;

#[rustfmt::skip]
fn double_array(
    device: &Device,
    queue: &Queue,
    wgsl: &str,
    input: &[u32],
) -> Result<Vec<u32>, Box<dyn Error>> {
    // 1. Allocate. Only the last buffer can be read by the CPU.
    let size = size_of_val(input) as u64;
    let buffer = |usage| {
        device.create_buffer(&BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    };
    let on_gpu =
        buffer(BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
    let staging = buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST);

    // 2. Copy the input over.
    queue.write_buffer(&on_gpu, 0, bytemuck::cast_slice(input));

    // 3. Compile the kernel, and bind the buffer to it.
    let source = ShaderSource::Wgsl(wgsl.into());
    let pipeline = device.create_compute_pipeline(&ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: &device
            .create_shader_module(ShaderModuleDescriptor { label: None, source }),
        entry_point: Some("main"),
        compilation_options: Default::default(),
        cache: None,
    });
    let bindings = device.create_bind_group(&BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[BindGroupEntry { binding: 0, resource: on_gpu.as_entire_binding() }],
    });

    // 4. Launch. Nothing runs before `submit`, which does not wait.
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(input.len().div_ceil(64) as u32, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&on_gpu, 0, &staging, 0, size);
    queue.submit([encoder.finish()]);

    // 5. Map the staging buffer, which means waiting for the GPU.
    staging.map_async(MapMode::Read, .., |_| {});
    device.poll(PollType::wait_indefinitely())?;

    // 6. Read the result back.
    Ok(bytemuck::cast_slice(&staging.get_mapped_range(..)?).to_vec())
}

#[test]
fn wgpu_listing_matches_source_and_doubles_array() {
    let (gpu, listings) = (open_gpu(), Lesson::find_lesson("host").unwrap().build_listings(Default::default()));
    assert!(include_str!("host_lesson.rs").replace("\r\n", "\n").contains(&listings[0].text));
    let doubled = double_array(&gpu.device, &gpu.queue, &listings[1].text, &Vec::from_iter(0..100)).unwrap();
    assert_eq!(doubled, Vec::from_iter((0..200).step_by(2)));
}
