//! The top-level views of the window.

pub mod bench;
pub mod blur;
pub mod compare;
pub mod device;
pub mod inspect;
pub mod lessons;
pub mod notebook;
