//! The real window: eframe, driven from an event handler that keeps surface changes apart from the worker's submits.
//!
//! wgpu fails `Surface::configure` if another thread submits meanwhile. eframe configures on a `Resized` event, and
//! while painting if the surface was outdated or suboptimal, so submits are held during both. Painting must then not
//! wait for the display, or tracking would too: it presents without vsync, and redraws are paced here.

use super::{App, Launch, theme};
use anyhow::{Context as _, Result, anyhow};
use depthloom_pipeline::Gpu;
use eframe::{
    EframeWinitApplication, UserEvent, egui,
    egui_wgpu::{SurfaceConfig, WgpuConfiguration, WgpuSetupCreateNew},
};
use std::{
    cell::{OnceCell, RefCell},
    sync::{Arc, MutexGuard, OnceLock},
    time::{Duration, Instant},
};
use winit::{
    application::ApplicationHandler,
    event::{StartCause, WindowEvent},
    event_loop::{ActiveEventLoop, EventLoop},
    window::WindowId,
};

const NO_DISPLAY: &str = "no window can be opened here. To run without one, use `depthloom replay SOURCE -o DIR`";

/// Opens the window and returns when it is closed and its files are written.
pub fn open(launch: Launch, adapter: Option<String>) -> Result<()> {
    let event_loop = EventLoop::<UserEvent>::with_user_event().build().map_err(|error| {
        log::debug!("{error}");
        anyhow!("there is no display: {NO_DISPLAY}")
    })?;
    let refusal = Arc::new(OnceLock::new());
    let options = eframe::NativeOptions {
        viewport: egui::ViewportBuilder::default().with_inner_size([1280.0, 720.0]).with_min_inner_size([960.0, 560.0]),
        wgpu_options: wgpu_options(adapter, refusal.clone()),
        dithering: false,
        ..Default::default()
    };
    let gpu = OnceCell::new();
    // The app outlives the event loop: dropping it waits for the worker, which must not happen during a hold.
    let app = OnceCell::new();
    let hold = Hold { gpu: &gpu, guard: RefCell::new(None) };
    let create: eframe::AppCreator = Box::new(|creation| {
        let state = creation.wgpu_render_state.as_ref().context("eframe has no wgpu device")?;
        let gpu = gpu.get_or_init(|| Gpu::from_device(state.device.clone(), state.queue.clone()).catching_errors());
        let app = app.get_or_init(|| RefCell::new(App::new(&creation.egui_ctx, gpu, state.renderer.clone(), launch)));
        Ok(Box::new(Held { app, hold: &hold }))
    });
    let eframe = eframe::create_native("depthloom", options, create, &event_loop);
    let mut handler = Handler { eframe, hold: &hold, redraw_period: Duration::ZERO, next_redraw: Instant::now() };
    event_loop.run_app(&mut handler)?;
    app.get().map(drop).ok_or_else(|| anyhow!(refusal.get().cloned().unwrap_or_else(|| NO_DISPLAY.into())))
}

/// `refusal` receives the reason if no adapter will do, which eframe would only log.
fn wgpu_options(name: Option<String>, refusal: Arc<OnceLock<String>>) -> WgpuConfiguration {
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.native_adapter_selector = Some(Arc::new(move |adapters, surface| {
        let presents = |adapter: &&wgpu::Adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface));
        let usable: Vec<_> = adapters.iter().filter(presents).cloned().collect();
        Gpu::choose_adapter(&usable, name.as_deref()).map_err(|error| refusal.get_or_init(|| error.to_string()).clone())
    }));
    setup.device_descriptor = Arc::new(|adapter| {
        let mut descriptor = Gpu::device_descriptor(adapter);
        descriptor.required_limits.max_texture_dimension_2d = adapter.limits().max_texture_dimension_2d;
        descriptor
    });
    let surface = SurfaceConfig { present_mode: wgpu::PresentMode::AutoNoVsync, ..SurfaceConfig::HIGH_THROUGHPUT };
    WgpuConfiguration { surface, wgpu_setup: setup.into(), ..Default::default() }
}

/// Keeps the worker from submitting, from `take` to the end of the event.
struct Hold<'gpu> {
    gpu: &'gpu OnceCell<Gpu>,
    guard: RefCell<Option<MutexGuard<'gpu, ()>>>,
}

impl Hold<'_> {
    fn take(&self) {
        if let Some(gpu) = self.gpu.get() {
            self.guard.borrow_mut().get_or_insert_with(|| gpu.hold_submits());
        }
    }
}

/// The app, with submits held from the end of its layout until it has been painted.
struct Held<'a, 'gpu> {
    app: &'a RefCell<App>,
    hold: &'a Hold<'gpu>,
}

impl eframe::App for Held<'_, '_> {
    fn logic(&mut self, ctx: &egui::Context, frame: &mut eframe::Frame) {
        self.app.borrow_mut().logic(ctx, frame);
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        self.app.borrow_mut().ui(ui, frame);
    }

    fn output_hook(&mut self, _: &egui::Context, _: &mut egui::FullOutput) {
        self.hold.take();
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        theme::BACKDROP.to_normalized_gamma_f32()
    }
}

struct Handler<'a, 'gpu> {
    eframe: EframeWinitApplication<'a>,
    hold: &'a Hold<'gpu>,
    redraw_period: Duration,
    next_redraw: Instant,
}

impl<'a> Handler<'a, '_> {
    fn forward(&mut self, event: impl FnOnce(&mut EframeWinitApplication<'a>)) {
        event(&mut self.eframe);
        self.hold.guard.take();
    }
}

impl ApplicationHandler<UserEvent> for Handler<'_, '_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let fastest_mhz = event_loop.available_monitors().filter_map(|monitor| monitor.refresh_rate_millihertz()).max();
        self.redraw_period = Duration::from_secs(1000) / fastest_mhz.unwrap_or_default().max(60_000);
        self.forward(|eframe| eframe.resumed(event_loop));
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, window: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::Resized(_) => self.hold.take(),
            WindowEvent::RedrawRequested => {
                std::thread::sleep(self.next_redraw.saturating_duration_since(Instant::now()));
                self.next_redraw = Instant::now() + self.redraw_period;
            }
            _ => {}
        }
        self.forward(|eframe| eframe.window_event(event_loop, window, event));
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        self.forward(|eframe| eframe.new_events(event_loop, cause));
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: UserEvent) {
        self.forward(|eframe| eframe.user_event(event_loop, event));
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(|eframe| eframe.about_to_wait(event_loop));
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(|eframe| eframe.suspended(event_loop));
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        self.forward(|eframe| eframe.exiting(event_loop));
    }
}
