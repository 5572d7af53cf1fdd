//! Holds the shaders that `build.rs` compiled. The program itself does not link dxshift.

const DXBC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tonemap.dxbc"));
const SPIRV: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tonemap.spv"));

fn main() {
    assert!(DXBC.starts_with(b"DXBC") && SPIRV.starts_with(&0x0723_0203_u32.to_le_bytes()));
    println!("tonemap.hlsl is {} bytes of DXBC and {} bytes of SPIR-V", DXBC.len(), SPIRV.len());
}
