//! Checks a folder of bytecode against SPIRV-Tools and Microsoft's disassemblers.

use crate::listings;
use crate::support::{bytecode_in, check_all, output_of, succeed};
use crate::tally::Tally;
use anyhow::Result;
use dxshift::spirv::Vulkan;
use dxshift::{Format, Options};
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

fn is_dxil(path: &Path) -> bool {
    Format::of_path(path) == Some(Format::Dxil)
}

fn validate(spirv: &[u8], vulkan: Vulkan) -> Result<()> {
    static VALIDATOR: OnceLock<String> = OnceLock::new();
    let find = || {
        output_of(dxshift_runner::tool("which").arg("spirv-val"))
            .unwrap_or_else(|_| "spirv-val".into())
    };
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, spirv)?;
    succeed(
        Command::new(VALIDATOR.get_or_init(find).trim())
            .args(["--target-env", &format!("vulkan{vulkan}")])
            .arg(file.path()),
    )
}

/// Test suites hold hand-edited files, whose checksums are stale.
fn options_for(vulkan: Vulkan) -> Options {
    let mut options = Options::default();
    options.ignore_checksum = true;
    options.spirv.vulkan = vulkan;
    options
}

/// Each file must translate for the oldest and the default Vulkan, and listings must match.
pub fn check(folder: &Path) -> Result<Tally> {
    let files = bytecode_in(&[folder])?;
    let valid = check_all(&files, |path| {
        let check = |vulkan| {
            validate(
                &dxshift::translate(&std::fs::read(path)?, Format::Spirv, &options_for(vulkan))?
                    .bytes,
                vulkan,
            )
        };
        // Waves, meshes and rays are newer than Vulkan 1.0.
        let oldest = if is_dxil(path) { Vulkan::V1_2 } else { Vulkan::V1_0 };
        Tally::of(path.display(), check(Vulkan::default()).and_then(|()| check(oldest)))
    });
    println!("{}: {} of {} files give valid SPIR-V", folder.display(), valid.passed, files.len());
    let (modules, tokens): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_dxil(path));
    Ok([
        valid,
        listings::compare(&tokens, &listings::FXC)?,
        listings::compare(&modules, &listings::DXC)?,
    ]
    .into_iter()
    .sum())
}

/// With a few seeded bits flipped, each file must give an error or valid SPIR-V.
pub fn check_damaged(folder: &Path, rounds: u64) -> Result<Tally> {
    let files = bytecode_in(&[folder])?;
    let tally = check_all(&files, |path| {
        let check = |seed: u64| {
            let mut bytes = std::fs::read(path)?;
            let mut state = seed.wrapping_add(bytes.len() as u64);
            for _ in 0..=seed % 3 {
                // Knuth's linear congruential generator from MMIX.
                state = state
                    .wrapping_mul(6_364_136_223_846_793_005)
                    .wrapping_add(1_442_695_040_888_963_407);
                let bit = (state >> 24) as usize % (8 * bytes.len());
                bytes[bit / 8] ^= 1 << (bit % 8);
            }
            let output = dxshift::translate(&bytes, Format::Spirv, &options_for(Vulkan::default()));
            match output {
                Ok(output) => validate(&output.bytes, Vulkan::default()),
                Err(error) if error.kind() == dxshift::ErrorKind::Internal => Err(error.into()),
                Err(_) => Ok(()),
            }
        };
        (0..rounds)
            .map(|seed| {
                Tally::of(format_args!("{} damaged with seed {seed}", path.display()), check(seed))
            })
            .sum()
    });
    println!("{}: {} damaged files give an error or valid SPIR-V", folder.display(), tally.passed);
    Ok(tally)
}
