pub use pawtrail_engine::diff::{lines, text};

pub fn style(mark: char) -> anstyle::Style {
    match mark {
        '-' => super::BAD,
        '+' => super::GOOD,
        _ => super::DIM,
    }
}
