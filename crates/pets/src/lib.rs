//! Pet packages, and the frame that a state shows.
