//! Reads and writes text files, NumPy arrays and images.

pub mod files;
pub mod images;
pub mod npy;
