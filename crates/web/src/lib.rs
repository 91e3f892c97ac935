//! pawtrail's web dashboard.
