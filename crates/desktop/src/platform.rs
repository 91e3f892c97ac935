//! What each system needs to be told.

use eframe::NativeOptions;
use eframe::egui::{IconData, Pos2, Rect, ViewportBuilder, X11WindowType};
use pawtrail_pets::{Pet, Tint};

const APP_ID: &str = "pawtrail-desktop";

/// After it has freed a decoded sprite sheet, glibc keeps twice as much in reserve, unless its threshold is fixed. Safe
/// code can fix it only in the environment, so this process starts over with that. Should it fail, it costs only memory.
pub fn keep_no_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        use std::os::unix::process::CommandExt;
        use std::{env, process::Command};
        const THRESHOLD: &str = "MALLOC_MMAP_THRESHOLD_";
        if let (None, Ok(program)) = (env::var_os(THRESHOLD), env::current_exe()) {
            let _ = Command::new(program).args(env::args_os().skip(1)).env(THRESHOLD, "262144").exec();
        }
    }
}

pub fn options() -> NativeOptions {
    // Every real window is a child of this one, which hides after its first frame. It decides whether GL has alpha.
    let root = floating("pawtrail", Rect::from_min_size([0., 0.].into(), [1., 1.].into()))
        .with_mouse_passthrough(true)
        .with_icon(icon());
    let mut options = NativeOptions {
        viewport: root,
        event_loop_builder: Some(Box::new(prepare)),
        dithering: false,
        ..Default::default()
    };
    // All windows are painted by one thread, and would each make it wait for the screen.
    options.glow_options.vsync = false;
    options
}

/// Wayland lets no window place itself or stay on top, so XWayland is better where it runs.
#[cfg(all(unix, not(target_os = "macos")))]
fn prepare(event_loop: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    use winit::platform::x11::EventLoopBuilderExtX11;
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if is_set("DISPLAY") {
        event_loop.with_x11();
    } else if is_set("WAYLAND_DISPLAY") {
        eprintln!("Without XWayland, pets are ordinary windows: they cannot stay on top or keep their places.");
    }
}

/// An accessory has no icon in the Dock.
#[cfg(target_os = "macos")]
fn prepare(event_loop: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {
    use winit::platform::macos::{ActivationPolicy, EventLoopBuilderExtMacOS};
    event_loop.with_activation_policy(ActivationPolicy::Accessory);
}

#[cfg(not(unix))]
fn prepare(_: &mut eframe::EventLoopBuilder<eframe::UserEvent>) {}

/// A bare window above the others, which appears without taking the keyboard from what the user is typing.
pub fn floating(title: &str, place: Rect) -> ViewportBuilder {
    ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_title(title)
        .with_position(place.min)
        .with_inner_size(place.size())
        .with_resizable(false)
        .with_decorations(false)
        .with_transparent(true)
        .with_has_shadow(false)
        .with_always_on_top()
        .with_taskbar(false)
        .with_active(false)
        .with_window_type(X11WindowType::Utility)
        // X11 has no other way that keeps every window manager from focusing or tiling it.
        .with_override_redirect(true)
}

/// A floating window that does take the keyboard.
pub fn popup(title: &str, place: Rect) -> ViewportBuilder {
    floating(title, place).with_active(true).with_override_redirect(false)
}

/// Where the pointer is on the screen, in pixels, and whether its first button is down. Only X11 is asked, since only
/// there we drag windows ourselves.
#[cfg(all(unix, not(target_os = "macos")))]
pub fn pointer() -> Option<(Pos2, bool)> {
    use x11rb::connection::Connection;
    use x11rb::protocol::xproto::{ConnectionExt, KeyButMask};
    use x11rb::rust_connection::RustConnection;
    static X11: std::sync::LazyLock<Option<(RustConnection, usize)>> =
        std::sync::LazyLock::new(|| RustConnection::connect(None).ok());
    let (connection, screen) = X11.as_ref()?;
    let reply = connection.query_pointer(connection.setup().roots[*screen].root).ok()?.reply().ok()?;
    Some((Pos2::new(reply.root_x.into(), reply.root_y.into()), reply.mask.contains(KeyButMask::BUTTON1)))
}

#[cfg(any(not(unix), target_os = "macos"))]
pub fn pointer() -> Option<(Pos2, bool)> {
    None
}

pub fn ordinary(title: &str, size: [f32; 2]) -> ViewportBuilder {
    ViewportBuilder::default().with_app_id(APP_ID).with_title(title).with_inner_size(size).with_min_inner_size(size)
}

pub fn icon() -> IconData {
    let (pet, side) = (Pet::built_in(), 64);
    let (frame, _) = pet.frame(&[], Default::default());
    IconData { rgba: pet.draw(frame, Tint::None, side, side).into_raw(), width: side, height: side }
}
