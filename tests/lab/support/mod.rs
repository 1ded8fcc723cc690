//! Fixtures and helpers shared by the integration tests, which import them with `use crate::support::*`.

mod adapter;
mod command;
mod headless;
mod kernels;
mod npy;
mod settings;
mod window;

pub use adapter::*;
pub use command::*;
pub use headless::*;
pub use kernels::*;
pub use npy::*;
pub use settings::*;
pub use window::*;
