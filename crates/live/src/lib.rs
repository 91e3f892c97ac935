//! Hook events, the pet folder, the pool of windows and the RPG.
