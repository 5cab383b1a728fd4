//! The binary's real window, on an X server of its own. Needs `Xvfb` and `xdotool`.

use crate::driver::{SCENE, config, eventually, headless_trajectory};
use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};
use tempfile::tempdir;

const SCREEN: [usize; 2] = [1100, 700];
const FRAMES: usize = 45;

/// Ends with the test, even a failed one.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        drop((self.0.kill(), self.0.wait()));
    }
}

struct Screen<'a> {
    home: &'a Path,
    display: String,
    _server: Process,
}

impl<'a> Screen<'a> {
    fn start(home: &'a Path) -> Self {
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"]);
        command.arg(format!("{}x{}x24", SCREEN[0], SCREEN[1])).arg("-fbdir").arg(home);
        let mut server = Process(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is needed"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { home, display: format!(":{number}"), _server: server }
    }

    fn xdotool(&self, arguments: &str) -> String {
        let output = Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8(output.expect("xdotool is needed").stdout).unwrap().trim().into()
    }

    /// The RGB pixels of a part of the screen. Xvfb keeps it in a file that ends in its BGRX rows.
    fn pixels(&self, [left, top, width, height]: [usize; 4]) -> Vec<[u8; 3]> {
        let file = fs::read(self.home.join("Xvfb_screen0")).unwrap();
        let (screen, _) = file[file.len() - SCREEN[0] * SCREEN[1] * 4..].as_chunks::<4>();
        let rows = screen.chunks(SCREEN[0]).skip(top).take(height);
        rows.flat_map(|row| &row[left..left + width]).map(|[blue, green, red, _]| [*red, *green, *blue]).collect()
    }

    /// Accepts the name that a dialog suggests, and waits for the file.
    fn export(&self, key: &str, name: &str) -> Vec<u8> {
        let written = eventually(|| {
            self.xdotool(&format!("key {key} sleep 0.5 key Return sleep 0.5"));
            fs::read(self.home.join(name)).ok()
        });
        written.unwrap_or_else(|| panic!("{name} was not written"))
    }
}

fn depthloom(home: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_depthloom"));
    for variable in ["HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"] {
        command.env(variable, home);
    }
    for variable in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DBUS_SESSION_BUS_ADDRESS"] {
        command.env_remove(variable);
    }
    command.env("WINIT_X11_SCALE_FACTOR", "1");
    command
}

/// Waits for a whole second in which the process takes at most one hundredth of it.
fn comes_to_rest(process: &Process) -> bool {
    let ticks = || -> u64 {
        let stat = fs::read_to_string(format!("/proc/{}/stat", process.0.id())).unwrap();
        stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    };
    let quiet = || {
        let before = ticks();
        std::thread::sleep(Duration::from_secs(1));
        (ticks() - before <= 1).then_some(())
    };
    eventually(quiet).is_some()
}

fn share(pixels: &[[u8; 3]], test: impl Fn([u8; 3]) -> bool) -> f32 {
    pixels.iter().filter(|pixel| test(**pixel)).count() as f32 / pixels.len() as f32
}

#[test]
fn the_real_window_survives_resizing_draws_the_map_and_rests() {
    let home = tempdir().unwrap();
    let (home, config) = (home.path(), config(FRAMES));
    config.save(&home.join("config.toml")).unwrap();
    let screen = Screen::start(home);
    let mut command = depthloom(home);
    command.arg(SCENE).arg("--config").arg(home.join("config.toml")).env("DISPLAY", &screen.display);
    let mut app = Process(command.stderr(fs::File::create(home.join("log")).unwrap()).spawn().unwrap());
    let log = || fs::read_to_string(home.join("log")).unwrap();
    let window = eventually(|| Some(screen.xdotool("search --name demo:room")).filter(|id| !id.is_empty()));
    let window = window.unwrap_or_else(|| panic!("no window opened: {}", log()));

    for step in 0..60 {
        screen.xdotool(&format!("windowsize {window} {} {} sleep 0.03", 960 + step * 37 % 130, 560 + step * 23 % 130));
    }
    screen.xdotool(&format!(
        "windowsize {window} 1000 600 windowmove {window} 0 0 windowfocus {window} mousemove 1090 690"
    ));
    let played = || {
        assert!(!log().contains("GPU failed"), "{}", log());
        let end_of_progress_bar = screen.pixels([555, 21, 2, 2]);
        (share(&end_of_progress_bar, |[red, _, blue]| blue > 240 && red < 120) == 1.0).then_some(())
    };
    assert!(eventually(played).is_some(), "the scene does not play to its end");
    assert!(comes_to_rest(&app), "the window stays busy after the last frame");

    let (view, depth_view, status) = ([180, 130, 300, 230], [118, 490, 80, 40], [690, 62, 200, 40]);
    let coloured = screen.pixels(view);
    assert!(share(&coloured, |[red, _, blue]| red > 60 && red > blue) > 0.3, "the 3D view lacks the room");
    assert!(share(&screen.pixels(depth_view), |[red, green, _]| red > green.saturating_add(25)) > 0.5);
    assert!(share(&screen.pixels(status), |[red, green, _]| green > 150 && green - 60 > red) > 0.01);

    screen.xdotool("key v");
    let is_grey = |[red, green, blue]: [u8; 3]| red > 75 && red.abs_diff(green) < 16 && red.abs_diff(blue) < 24;
    let shaded =
        eventually(|| Some(screen.pixels(view)).filter(|pixels| share(pixels, is_grey) > 0.5 && *pixels != coloured));
    assert!(shaded.is_some(), "the paused view does not change its shading");

    let trajectory = screen.export("ctrl+t", "demo-room-trajectory.txt");
    assert_eq!(String::from_utf8(trajectory).unwrap(), headless_trajectory(&config, home));
    let screenshot = screen.export("F12", "demo-room.png");
    assert_eq!(png::Decoder::new(std::io::Cursor::new(screenshot)).read_info().unwrap().info().size(), (1000, 600));

    screen.xdotool("key Escape key ctrl+q");
    assert!(eventually(|| app.0.try_wait().unwrap()).unwrap().success());
    assert!(!log().to_lowercase().contains("error"), "{}", log());
}

#[test]
fn without_a_display_the_message_points_to_replay() {
    let home = tempdir().unwrap();
    let output = depthloom(home.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("depthloom replay"));
}
