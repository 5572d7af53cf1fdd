//! The device state of Direct3D 9, as options.

use crate::script::{Compare, Fog, State};
use dxshift::{AlphaTest, Options, Parameter, ParameterSource};

fn set(options: &mut Options, parameter: Parameter, numbers: &[f32]) {
    let literal = ParameterSource::Literal(numbers.iter().copied().map(f64::from).collect());
    options.bindings.parameters.insert(parameter, literal);
}

/// What reading Direct3D 9 bytecode needs.
pub(crate) fn set_input(options: &mut Options, state: &State) {
    options.d3d9.clone_from(&state.d3d9);
    for (&number, sampler) in &state.samplers {
        options.d3d9.samplers.entry(number).or_default().shadow = sampler.comparison.is_some();
    }
    for (&parameter, numbers) in &state.parameters {
        set(options, parameter, numbers);
    }
}

pub(crate) fn set_fixed_function(options: &mut Options, state: &State) {
    let fixed = &mut options.fixed_function;
    let (comparison, reference) = state.alpha_test;
    fixed.alpha_test = match comparison {
        _ if state.parameters.contains_key(&Parameter::AlphaFunction) => AlphaTest::Dynamic,
        Compare::Always => AlphaTest::Always,
        Compare::Never => AlphaTest::Never,
        Compare::Less => AlphaTest::Less,
        Compare::Equal => AlphaTest::Equal,
        Compare::LessEqual => AlphaTest::LessEqual,
        Compare::Greater => AlphaTest::Greater,
        Compare::NotEqual => AlphaTest::NotEqual,
        Compare::GreaterEqual => AlphaTest::GreaterEqual,
    };
    fixed.clip_planes = state.clip_planes.keys().fold(0, |planes, plane| planes | 1 << (plane % 8));
    fixed.point_size = state.point_size.is_some();
    fixed.point_sprites = state.point_sprite;
    fixed.flat_shading = state.flat_shading;
    fixed.fog_by_depth = state.fog_is_orthographic;
    fixed.half_pixel_offset = state.parameters.contains_key(&Parameter::ViewportSize);
    fixed.fog = state.fog.map(|fog| match fog {
        Fog::Vertex => dxshift::Fog::Vertex,
        Fog::Linear(_) => dxshift::Fog::Linear,
        Fog::Exp(_) => dxshift::Fog::Exp,
        Fog::Exp2(_) => dxshift::Fog::Exp2,
    });
    set(options, Parameter::AlphaReference, &[reference]);
    set(options, Parameter::FogColour, &state.fog_colour[..3]);
    for (&plane, factors) in &state.clip_planes {
        set(options, Parameter::CLIP_PLANES[plane as usize % 8], factors);
    }
    if let Some([size, range @ ..]) = state.point_size {
        set(options, Parameter::PointSize, &[size]);
        set(options, Parameter::PointSizeRange, &range);
    }
    match state.fog {
        Some(Fog::Linear(range)) => set(options, Parameter::FogRange, &range),
        Some(Fog::Exp(density) | Fog::Exp2(density)) => {
            set(options, Parameter::FogDensity, &[density]);
        }
        _ => {}
    }
}
