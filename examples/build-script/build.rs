//! Compiles HLSL to DXBC for Direct3D 11 and to SPIR-V for Vulkan, on any host.

use dxshift::hlsl::Includer;
use dxshift::{Format, Options};
use std::path::PathBuf;

const SOURCE: &str = "shaders/tonemap.hlsl";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    (options.from, options.profile) = (Some(Format::Hlsl), Some("ps_5_0".parse()?));
    options.hlsl.file_name = SOURCE.into();
    options.hlsl.includer = Some(Includer::folders(Vec::new()));
    options.hlsl.define("EXPOSURE=1.5");

    println!("cargo::rerun-if-changed={SOURCE}");
    let (source, stem) =
        (std::fs::read(SOURCE)?, PathBuf::from(std::env::var("OUT_DIR")?).join("tonemap"));
    for format in [Format::Dxbc, Format::Spirv] {
        match dxshift::translate(&source, format, &options) {
            Ok(output) => {
                output.includes.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
                output.warnings.iter().for_each(|warning| println!("cargo::warning={warning}"));
                std::fs::write(stem.with_extension(format.extension()), output.bytes)?;
            }
            Err(error) => {
                println!("cargo::error={error}");
                break;
            }
        }
    }
    Ok(())
}
