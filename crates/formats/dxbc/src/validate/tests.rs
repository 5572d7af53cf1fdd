//! The checker must be able to fail. Each shader here differs from a good one in one place.

use dxshift_container::{Container, Parts};

const PIXEL: &str = "ps_5_0
dcl_constantbuffer cb0[2], immediateIndexed
dcl_sampler s0, mode_default
dcl_resource_texture2d (float,float,float,float) t0
dcl_uav_raw u1
dcl_input_ps linear v0.xy
dcl_output o0.xyzw
dcl_temps 1
sample r0.xyzw, v0.xyxx, t0.xyzw, s0
loop
breakc_nz r0.x
store_raw u1.x, l(0), r0.x
endloop
add o0.xyzw, r0.xyzw, cb0[1].xyzw
ret
";

fn verdict(listing: &str) -> Result<(), String> {
    let mut parts = Parts::default();
    crate::assemble::assemble(listing, &mut parts).unwrap();
    let bytes = parts.to_bytes();
    super::validate(&Container::parse(&bytes).unwrap()).map_err(|error| error.message().into())
}

#[test]
fn each_broken_rule_is_found() {
    assert_eq!(verdict(PIXEL), Ok(()));
    let edits = [
        ("dcl_temps 1", "dcl_temps 1\ndcl_temps 1"),
        ("dcl_temps 1", "dcl_temps 5000"),
        ("cb0[1].xyzw", "cb0[2].xyzw"),
        ("cb0[1].xyzw", "cb1[1].xyzw"),
        ("mode_default", "mode_comparison"),
        ("v0.xyxx, t0", "v0.xzxx, t0"),
        ("t0.xyzw, s0", "t1.xyzw, s0"),
        ("u1", "u0"),
        ("dcl_uav_raw u1", "dcl_uav_structured u1, 4"),
        ("ps_5_0", "ps_4_0"),
        ("endloop\n", ""),
        ("add o0.xyzw, r0.xyzw", "add o0.xyzw, o0.xyzw"),
        ("add o0.xyzw", "add o1.xyzw"),
        ("\nret", "\nsync_t\nret"),
        ("\nret", "\nemit\nret"),
    ];
    for (good, bad) in edits {
        assert!(verdict(&PIXEL.replace(good, bad)).is_err(), "{bad:?} in place of {good:?} passes");
    }
}
