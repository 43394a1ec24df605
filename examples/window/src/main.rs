//! A ripple tank in a window. ndgpu computes on the application's own wgpu device, and the fragment shader reads the
//! arrays' storage buffers, so nothing is read back.
//!
//! `cargo run --release --package ndgpu-window`

mod screen;
mod tank;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use ndgpu::{Device, wgpu};
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition};
use winit::event::{ElementState, KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowId};

use screen::Screen;
use tank::Tank;

const STEPS_PER_SECOND: f64 = 240.0;
/// A slow adapter falls behind the clock, and the window stays responsive.
const MAX_STEPS_PER_FRAME: f64 = 16.0;

struct Scene {
    window: Arc<Window>,
    screen: Screen,
    tank: Tank,
    cursor: PhysicalPosition<f64>,
    is_paused: bool,
    last_frame: Instant,
    steps_due: f64,
}

impl Scene {
    async fn open(event_loop: &ActiveEventLoop) -> Result<Self> {
        let attributes = Window::default_attributes()
            .with_title("ndgpu: click to drop a stone, Space to pause, Escape to quit")
            .with_inner_size(LogicalSize::new(960, 600));
        let window = Arc::new(event_loop.create_window(attributes)?);

        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        let surface = instance.create_surface(window.clone())?;
        let options = wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = instance.request_adapter(&options).await.context("no GPU adapter can draw to this window")?;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: Device::wanted_features(&adapter),
            required_limits: Device::wanted_limits(&adapter),
            ..Default::default()
        };
        let (device, queue) = adapter.request_device(&descriptor).await?;

        // One device and one queue serve both, so a frame shows all the steps that were queued before it.
        let tank = Tank::new(&Device::from_wgpu(device.clone(), queue.clone())?)?;
        let screen = Screen::new(surface, &adapter, device, queue, &tank)?;
        let cursor = PhysicalPosition::default();
        Ok(Self { window, screen, tank, cursor, is_paused: false, last_frame: Instant::now(), steps_due: 0.0 })
    }

    fn draw_frame(&mut self) -> Result<()> {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        if !self.is_paused {
            let due = (self.steps_due + elapsed.as_secs_f64() * STEPS_PER_SECOND).min(MAX_STEPS_PER_FRAME);
            self.tank.advance(due as u64)?;
            self.steps_due = due.fract();
        }
        // A hidden window has no display to pace it, so it rests until it is shown again.
        if self.screen.draw(self.window.inner_size().into())? && !self.is_paused {
            self.window.request_redraw();
        }
        Ok(())
    }

    fn handle(&mut self, event_loop: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::RedrawRequested => self.draw_frame()?,
            WindowEvent::CloseRequested => event_loop.exit(),
            WindowEvent::Resized(_) | WindowEvent::Occluded(false) => self.window.request_redraw(),
            WindowEvent::CursorMoved { position, .. } => self.cursor = position,
            WindowEvent::MouseInput { state: ElementState::Pressed, button: MouseButton::Left, .. } => {
                let size = self.window.inner_size().cast::<f64>();
                self.tank.drop_stone(self.cursor.x / size.width, self.cursor.y / size.height)?;
                self.window.request_redraw();
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { state: ElementState::Pressed, repeat: false, logical_key: Key::Named(key), .. },
                is_synthetic: false,
                ..
            } => match key {
                NamedKey::Escape => event_loop.exit(),
                NamedKey::Space => {
                    self.is_paused = !self.is_paused;
                    self.window.request_redraw();
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}

#[derive(Default)]
struct Application {
    scene: Option<Scene>,
    failure: Option<anyhow::Error>,
}

impl Application {
    fn fail(&mut self, event_loop: &ActiveEventLoop, error: anyhow::Error) {
        self.failure.get_or_insert(error);
        event_loop.exit();
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        match pollster::block_on(Scene::open(event_loop)) {
            Ok(scene) => self.scene.insert(scene).window.request_redraw(),
            Err(error) => self.fail(event_loop, error),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Err(error)) = self.scene.as_mut().map(|scene| scene.handle(event_loop, event)) {
            self.fail(event_loop, error);
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go while the display is still connected.
        self.scene = None;
    }
}

fn main() -> Result<()> {
    let mut application = Application::default();
    EventLoop::new().context("there is no display to open a window on")?.run_app(&mut application)?;
    application.failure.map_or(Ok(()), Err)
}
