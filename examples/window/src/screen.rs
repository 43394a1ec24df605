//! The drawing: plain wgpu, with two of ndgpu's buffers in its bind group.

use anyhow::{Context, Result, bail};
use ndgpu::wgpu::{self, CurrentSurfaceTexture};

use crate::tank::{COLUMNS, ROWS, Tank};

pub struct Screen {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipeline: wgpu::RenderPipeline,
    arrays: wgpu::BindGroup,
}

impl Screen {
    pub fn new(
        surface: wgpu::Surface<'static>,
        adapter: &wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
        tank: &Tank,
    ) -> Result<Self> {
        let mut configuration = surface.get_default_config(adapter, 0, 0).context("the adapter cannot present")?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;

        let module = device.create_shader_module(wgpu::include_wgsl!("water.wgsl"));
        let gamma = if configuration.format.has_srgb_suffix() { 1.0 } else { 1.0 / 2.2 };
        let constants = [("ROWS", ROWS as f64), ("COLUMNS", COLUMNS as f64), ("GAMMA", gamma)];
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("water"),
            layout: None,
            vertex: wgpu::VertexState {
                module: &module,
                entry_point: None,
                compilation_options: options.clone(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module,
                entry_point: None,
                compilation_options: options,
                targets: &[Some(configuration.format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });

        // An array keeps a shared buffer for good, so one bind group serves every frame. These are whole arrays in C
        // order. To draw a view, pass its `byte_offset` and `byte_strides` to the shader too.
        let (height, wall) = (tank.height.share_buffer()?, tank.wall.share_buffer()?);
        let arrays = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("tank"),
            layout: &pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: height.buffer.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 1, resource: wall.buffer.as_entire_binding() },
            ],
        });
        Ok(Self { surface, configuration, device, queue, pipeline, arrays })
    }

    /// Draws a frame of this many pixels, and tells whether the window can be seen.
    pub fn draw(&mut self, (width, height): (u32, u32)) -> Result<bool> {
        if width == 0 || height == 0 {
            return Ok(false);
        }
        if (width, height) != (self.configuration.width, self.configuration.height) {
            (self.configuration.width, self.configuration.height) = (width, height);
            self.surface.configure(&self.device, &self.configuration);
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(frame) | CurrentSurfaceTexture::Suboptimal(frame) => self.present(frame),
            CurrentSurfaceTexture::Outdated => self.surface.configure(&self.device, &self.configuration),
            CurrentSurfaceTexture::Timeout => {}
            CurrentSurfaceTexture::Occluded => return Ok(false),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => bail!("the window's surface was lost"),
        }
        Ok(true)
    }

    fn present(&self, frame: wgpu::SurfaceTexture) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &frame.texture.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.arrays, &[]);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
    }
}
