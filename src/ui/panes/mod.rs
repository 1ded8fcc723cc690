//! Panes that several views share.

pub mod chart;
pub mod code_pane;
pub mod controls;
pub mod export;
pub mod suggestions;
pub mod validation;
pub mod variant_list;
