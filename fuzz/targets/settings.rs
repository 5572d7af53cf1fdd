//! Flags on the first line, and then the content of each file that they name: bindings, or the
//! values of `run`.

#![no_main]

use clap::Parser;
use dxshift::hlsl::{IncludedFile, split_arguments};
use dxshift_fuzz::routes;
use std::cell::RefCell;
use std::sync::Arc;

#[path = "../../crates/cli/src/run/values.rs"]
mod values;

const SHADERS: [&[u8]; 6] = [
    include_bytes!("../../tests/fixtures/material.dxbc"),
    include_bytes!("../../tests/fixtures/skinning.dxbc"),
    include_bytes!("../../tests/fixtures/histogram.dxbc"),
    include_bytes!("../../tests/fixtures/lights.d3dbc"),
    include_bytes!("../../tests/fixtures/bones.d3dbc"),
    include_bytes!("../../tests/fixtures/decal.dxil"),
];

thread_local!(static FILE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

#[derive(Parser)]
struct Run {
    #[command(flatten)]
    flags: values::ValueFlags,
}

dxshift_fuzz::target!(text, |input| {
    let (line, content) =
        input.split_at(input.iter().position(|&byte| byte == b'\n').unwrap_or(input.len()));
    let (words, content) = (split_arguments(&String::from_utf8_lossy(line)), content.to_vec());
    let shader = SHADERS[routes::digest(input) / 8 % SHADERS.len()];
    if line.starts_with(b"run ") {
        FILE.set(content);
        let interface = dxshift::reflect(shader, &Default::default()).unwrap().interface;
        let _ = Run::try_parse_from(words).map(|run| run.flags.values(&interface));
        return;
    }
    let reader = move |name: &str, _: Option<&str>| {
        Some(IncludedFile { name: name.into(), content: content.clone() })
    };
    if let Ok(options) = dxshift_driver::parse_flags(words, Some(Arc::new(reader))) {
        routes::write(shader, routes::digest(input), &options);
    }
});

// What `values` takes from the command line's other modules, without the file system.

mod failure {
    pub struct Failure;

    impl Failure {
        pub fn usage(_: impl std::fmt::Display) -> Self {
            Self
        }
    }
}

mod files {
    pub fn read(_: &std::path::Path) -> Result<Vec<u8>, crate::failure::Failure> {
        Ok(crate::FILE.with_borrow(Vec::clone))
    }
}

mod options {
    use crate::failure::Failure;
    pub use dxshift_driver::pair;

    pub fn read_settings<T: serde::de::DeserializeOwned>(
        path: &std::path::Path,
    ) -> Result<T, Failure> {
        dxshift_driver::parse_settings(path, &crate::files::read(path)?).map_err(Failure::usage)
    }
}

mod texture {
    use crate::failure::Failure;

    pub fn read(_: &std::path::Path) -> Result<dxshift::cpu::Storage, Failure> {
        Ok(dxshift::cpu::Storage::buffer(&[0; 4], 4))
    }
}
