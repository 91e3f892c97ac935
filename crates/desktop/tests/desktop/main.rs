//! The app on a real X server, with a window manager, driven by pointer and keyboard.

#![cfg(target_os = "linux")]

mod desktop;
mod home;
mod menu;
mod settings;
mod tray;
mod windows;
