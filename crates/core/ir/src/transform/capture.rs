//! Stream output: marks the outputs that are written to buffers.

use super::reroute::{Reroute, Route};
use crate::{Builder, Captured, Module, Scalar, VaryingId};
use dxshift_interface::{Result, Side, Stage, StreamOutput, Varying, ensure, error};

/// Fills [`Module::captured`]. A part of an output, or a system value, is copied to an output of
/// its own.
pub fn capture(b: &mut Builder, mut module: Module, layout: &StreamOutput) -> Result<Module> {
    let stage = module.interface.stage;
    let can_capture = matches!(stage, Stage::Vertex | Stage::Domain | Stage::Geometry);
    ensure!(can_capture, Options, "{stage} shaders have no stream output");
    let outputs = &mut module.interface.outputs;
    let id = |index: usize| VaryingId::new(Side::Output, index);
    let declared = outputs.len();
    let mut routes: Vec<_> =
        (0..declared).map(|at| Route::whole(id(at), id(at), outputs[at].lanes())).collect();
    let mut ends = [0; 4];
    for entry in &layout.entries {
        let buffer = u32::from(entry.buffer);
        let first = usize::from(entry.first_lane);
        let lanes = usize::from(entry.lanes);
        let end = ends
            .get_mut(buffer as usize)
            .ok_or_else(|| error!(Options, "there is no stream output buffer {buffer}"))?;
        let offset = *end;
        *end += 4 * lanes as u32;
        // An entry without a semantic leaves a gap.
        let Some(semantic) = &entry.semantic else { continue };
        let matches = |output: &Varying| {
            output.stream == entry.stream && output.has_semantic(semantic, entry.index)
        };
        let index = outputs[..declared].iter().position(matches).ok_or_else(|| {
            error!(
                Options,
                "stream {} has no output {}{} to capture",
                entry.stream,
                semantic.escape_debug(),
                entry.index
            )
        })?;
        let output = outputs[index].clone();
        let fits = lanes > 0
            && first + lanes <= output.lanes()
            && Scalar::from(output.component).bits() == 32;
        ensure!(fits, Options, "{output} does not have {lanes} 32-bit lanes from lane {first} on");
        let is_taken = module.captured.iter().any(|captured| captured.varying == id(index));
        let mut varying = id(index);
        // A target captures whole plain outputs, and each only once.
        if lanes < output.lanes() || output.system_value.is_some() || is_taken {
            let mask = (1 << lanes) - 1;
            varying = id(outputs.len());
            outputs.push(
                output.with_system_value(None).with_register(None).with_mask(mask).with_used(mask),
            );
            routes.push(Route {
                old: id(index),
                old_lane: first,
                new: varying,
                new_lane: 0,
                lanes,
            });
        }
        module.captured.push(Captured { varying, buffer, offset, stride: 0 });
    }
    for captured in &mut module.captured {
        let buffer = captured.buffer;
        let end = ends[captured.buffer as usize];
        captured.stride = layout.strides.get(buffer as usize).copied().unwrap_or(end);
        let fits = captured.stride >= end && captured.stride % 4 == 0;
        ensure!(
            fits,
            Options,
            "the stride of buffer {buffer} must be a multiple of 4 and at least {end}"
        );
    }
    Reroute { sides: vec![Side::Output], routes }.run(b, module)
}
