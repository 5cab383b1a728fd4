//! A window without a display, and the means to work it.

use depthloom::{
    config::Config,
    feed::{self, Feed, Input},
    run::Run,
    ui::{App, Environment, Launch, Target},
};
use depthloom_datasets::trajectory;
use depthloom_pipeline::Gpu;
use eframe::{
    egui::{self, Key, Modifiers, mutex::RwLock},
    egui_wgpu::Renderer,
};
use egui_kittest::{
    Harness, Node,
    kittest::{NodeT, Queryable},
};
use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

pub const SCENE: &str = "demo:room@160x120";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::open(None).unwrap());

/// Tries until there is a result.
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        if let Some(result) = attempt() {
            return Some(result);
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    None
}

/// Coarse voxels keep the tests quick.
pub fn config(frames: usize) -> Config {
    let mut config = Config::default();
    config.set("voxel_size_m=0.03").unwrap();
    config.set(&format!("frames=0..{frames}")).unwrap();
    config
}

/// Keeps everything within `home`, and offers no downloads.
pub fn environment(home: &Path) -> Environment {
    Environment {
        state_dir: home.join("state"),
        cache_dir: home.join("cache"),
        output_dir: home.into(),
        autosave_period: Duration::from_millis(200),
        catalogue: Vec::new(),
        open_source: feed::open_source,
    }
}

/// The trajectory file that a run without a window gives.
pub fn headless_trajectory(config: &Config, home: &Path) -> String {
    let mut run = Run::new(&GPU, Feed::open(SCENE, config).unwrap(), &config.settings).unwrap();
    while !matches!(run.step().unwrap(), Input::Ended) {}
    run.finish(&mut |_| {}).unwrap();
    let path = home.join("headless.txt");
    trajectory::write(&path, &run.pipeline.trajectory()).unwrap();
    std::fs::read_to_string(path).unwrap()
}

pub struct Window {
    pub harness: Harness<'static, App>,
    home: PathBuf,
}

impl Window {
    pub fn open(source: Option<&str>, config: Config, environment: Environment) -> Self {
        let home = environment.output_dir.clone();
        let target = source.map(|source| Target { stated: config.source.clone(), ..Target::source(source) });
        let renderer = Renderer::new(&GPU.device, wgpu::TextureFormat::Rgba8Unorm, Default::default());
        let (renderer, launch) = (Arc::new(RwLock::new(renderer)), Launch { target, config, environment });
        // Few pixels to a point: the views cost little, and the layout is that of a full window.
        let builder = Harness::builder().with_size([1280.0, 900.0]).with_pixels_per_point(0.25);
        Self { harness: builder.build_eframe(|creation| App::new(&creation.egui_ctx, &GPU, renderer, launch)), home }
    }

    /// A window that has played a short scene to its end.
    pub fn finished(frames: usize, home: &Path) -> Self {
        let mut window = Self::open(Some(SCENE), config(frames), environment(home));
        window.see("Finished");
        window
    }

    pub fn texts(&self) -> Vec<String> {
        let text = |node: Node| node.accesskit_node().label().or_else(|| node.value());
        self.harness.root().children_recursive().filter_map(text).collect()
    }

    pub fn until<T>(&mut self, what: &str, mut check: impl FnMut(&Self) -> Option<T>) -> T {
        let found = eventually(|| {
            self.harness.step();
            check(self)
        });
        found.unwrap_or_else(|| panic!("waited in vain for {what}; the window shows {:#?}", self.texts()))
    }

    /// Waits for a text that contains `part`, and returns it.
    pub fn see(&mut self, part: &str) -> String {
        self.until(part, |window| window.texts().into_iter().find(|text| text.contains(part)))
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts().iter().any(|text| text.contains(part))
    }

    /// The frames taken so far.
    pub fn position(&self) -> Option<usize> {
        let count = |text: &String| text.trim_start_matches("Frame ").split([' ', ',']).next()?.parse().ok();
        self.texts().iter().find_map(count)
    }

    pub fn reach(&mut self, frames: usize) {
        self.until("more frames", |window| window.position().filter(|position| *position >= frames));
    }

    /// The enabled control whose name is `name`, or `name` and a key.
    pub fn control(&mut self, name: &str) -> Node<'_> {
        self.until(name, |window| window.find(name).map(drop));
        // What has just appeared takes a pass or two to find its place.
        self.harness.run_steps(2);
        self.find(name).unwrap()
    }

    fn find(&self, name: &str) -> Option<Node<'_>> {
        self.harness.root().children_recursive().find(|node| {
            let node = node.accesskit_node();
            let named = |label: String| label == name || name.ends_with('…') && label.starts_with(name);
            node.role() != egui::accesskit::Role::Label && !node.is_disabled() && node.label().is_some_and(named)
        })
    }

    pub fn click(&mut self, name: &str) {
        self.control(name).click();
        self.harness.run_steps(2);
    }

    pub fn press(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(2);
    }

    /// Replaces the text of a field.
    pub fn fill(&mut self, name: &str, text: &str) {
        self.control(name).focus();
        self.harness.run_steps(2);
        self.press(Modifiers::COMMAND, Key::A);
        self.harness.event(egui::Event::Text(text.into()));
        self.harness.step();
    }

    pub fn enter(&mut self, name: &str, text: &str) {
        self.fill(name, text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    /// Answers the path dialog with a name in the home folder.
    pub fn give_path(&mut self, name: &str) -> PathBuf {
        let path = self.home.join(name);
        self.enter("Path", path.to_str().unwrap());
        path
    }

    /// Writes a file through the Export menu.
    pub fn export(&mut self, entry: &str, name: &str) -> PathBuf {
        self.click("Export");
        self.click(entry);
        let path = self.give_path(name);
        self.see(&format!("to {}", path.display()));
        path
    }

    pub fn open_path(&mut self, path: &Path) {
        self.enter("Path to open", path.to_str().unwrap());
    }

    pub fn value_of(&self, figure: &str) -> String {
        let row = self.harness.get_by_label(figure).rect().center().y;
        let labels = self.harness.query_all_by_role(egui::accesskit::Role::Label);
        let in_row = labels.filter(|label| label.rect().y_range().contains(row));
        in_row.max_by(|a, b| a.rect().left().total_cmp(&b.rect().left())).and_then(|label| label.value()).unwrap()
    }
}
