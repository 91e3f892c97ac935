//! Where tokscale keeps what its `sync` commands fetch, for agents whose own stores are encrypted.

/// The roots of one of its caches.
macro_rules! cache {
    ($below:literal) => {{
        use $crate::{Platform, Root};
        const MOVED: &str = "TOKSCALE_CONFIG_DIR";
        &[
            Root::variable(MOVED, $below),
            Root::app_config(concat!("tokscale/", $below)).on(&[Platform::Linux, Platform::Windows]).unless_set(MOVED),
            Root::home(concat!(".config/tokscale/", $below)).on(&[Platform::Macos]).unless_set(MOVED),
        ]
    }};
}

pub(super) use cache;
