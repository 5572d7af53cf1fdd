//! What dxshift's command line, C API and browser package share: flags, reports and the places of
//! errors.
//!
//! ```
//! let options = dxshift_driver::parse_flags(["-T", "ps_5_0", "--bind=t0=1:4"], None)?;
//! assert_eq!((options.profile, options.bindings.remap.len()), (Some("ps_5_0".parse()?), 1));
//! # Ok::<(), dxshift::Error>(())
//! ```

mod embedded;
mod flags;
mod hlsl;
mod inspection;
mod legacy;
mod naga;
mod place;
mod report;
mod routes;
mod settings;

pub use embedded::{Reader, parse_flags};
pub use flags::{TranslationFlags, one_of, pair, told_by_name};
pub use inspection::Inspection;
pub use place::{place_in_assembly, place_in_source};
pub use report::Table;
pub use settings::parse_settings;
