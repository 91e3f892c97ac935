//! pawtrail's terminal dashboard.
