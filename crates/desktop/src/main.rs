//! pawtrail's desktop pets and tray.

fn main() {}
