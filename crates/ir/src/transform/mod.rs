//! Passes that run on request. Each works for every source and target.

mod capture;
mod link;
mod reroute;

pub use capture::capture;
pub use link::link;
