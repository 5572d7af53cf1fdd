//! The flags for WGSL, SPIR-V and GLSL input.

use crate::flags::{Parsed, pair};
use dxshift::naga::{BindTarget, Options, SamplerHeap};
use dxshift::{Register, RegisterClass};

/// A group, and a binding in it.
type Binding = (u32, u32);

#[derive(clap::Args)]
#[command(next_help_heading = "WGSL, SPIR-V and GLSL input")]
pub struct NagaFlags {
    /// Give an override its value, as in gain=1.5
    #[arg(long = "override", value_name = "NAME=NUMBER", value_parser = pair::<String, f64>)]
    overrides: Vec<(String, f64)>,
    /// Give a resource its register space and number, as in 1:0=0:3; a sampler in a heap gets that
    /// place among the indices
    #[arg(long, value_name = "GROUP:BINDING=SPACE:NUMBER", value_parser = register)]
    register: Vec<(Binding, (u32, u32))>,
    /// Give a binding array another length, as in 0:2=64
    #[arg(long, value_name = "GROUP:BINDING=LENGTH", value_parser = number)]
    binding_array_size: Vec<(Binding, u32)>,
    /// Add one of its group's dynamic offsets to each address in a storage buffer, as in 0:1=0
    #[arg(long, value_name = "GROUP:BINDING=INDEX", value_parser = number, requires = "dynamic_offsets")]
    dynamic_offset: Vec<(Binding, u32)>,
    /// The constant buffer that holds a group's dynamic offsets, as in 0=b4,space3
    #[arg(long, value_name = "GROUP=REGISTER", value_parser = of_group::<{ RegisterClass::ConstantBuffer as u32 }>)]
    dynamic_offsets: Vec<(u32, Register)>,
    /// Take plain samplers from a heap that starts at this register
    #[arg(long, value_name = "REGISTER", requires = "comparison_sampler_heap", value_parser = of_class::<{ RegisterClass::Sampler as u32 }>)]
    sampler_heap: Option<Register>,
    /// The same for comparing samplers
    #[arg(long, value_name = "REGISTER", requires = "sampler_heap", value_parser = of_class::<{ RegisterClass::Sampler as u32 }>)]
    comparison_sampler_heap: Option<Register>,
    /// The buffer that holds the heap indices of a group's samplers, as in 0=t0,space3
    #[arg(long, value_name = "GROUP=REGISTER", requires = "sampler_heap", value_parser = of_group::<{ RegisterClass::ShaderResource as u32 }>)]
    sampler_indices: Vec<(u32, Register)>,
    /// The constant buffer that holds the first vertex and instance, or the workgroup count
    #[arg(long, value_name = "REGISTER", value_parser = of_class::<{ RegisterClass::ConstantBuffer as u32 }>)]
    special_constants: Option<Register>,
    /// The constant buffer that holds the immediate data
    #[arg(long, value_name = "REGISTER", value_parser = of_class::<{ RegisterClass::ConstantBuffer as u32 }>)]
    immediates: Option<Register>,
    /// Leave workgroup memory as it is found
    #[arg(long)]
    skip_workgroup_zeroing: bool,
    /// Trust the indices into workgroup memory, binding arrays and fixed arrays
    #[arg(long)]
    skip_bounds_checks: bool,
}

impl NagaFlags {
    /// Each flag, and whether it is given.
    pub fn given(&self) -> [(&'static str, bool); 10] {
        [
            ("--override", !self.overrides.is_empty()),
            ("--register", !self.register.is_empty()),
            ("--binding-array-size", !self.binding_array_size.is_empty()),
            ("--dynamic-offset", !self.dynamic_offset.is_empty()),
            ("--dynamic-offsets", !self.dynamic_offsets.is_empty()),
            ("--sampler-heap", self.sampler_heap.is_some()),
            ("--special-constants", self.special_constants.is_some()),
            ("--immediates", self.immediates.is_some()),
            ("--skip-workgroup-zeroing", self.skip_workgroup_zeroing),
            ("--skip-bounds-checks", self.skip_bounds_checks),
        ]
    }

    pub fn apply(&self, options: &mut Options) {
        options.overrides.extend(self.overrides.iter().cloned());
        for &(binding, (space, register)) in &self.register {
            options
                .binding_map
                .insert(binding, BindTarget { space, register, ..BindTarget::default() });
        }
        for &(binding, length) in &self.binding_array_size {
            target_of(options, binding).array_size = Some(length);
        }
        for &(binding, index) in &self.dynamic_offset {
            target_of(options, binding).dynamic_offset = Some(index);
        }
        options.dynamic_offsets.extend(self.dynamic_offsets.iter().copied());
        if let (Some(standard), Some(comparison)) =
            (self.sampler_heap, self.comparison_sampler_heap)
        {
            let index_buffers = self.sampler_indices.iter().copied().collect();
            options.sampler_heap = Some(SamplerHeap { standard, comparison, index_buffers });
        }
        options.special_constants = self.special_constants;
        options.immediates = self.immediates;
        options.skip_workgroup_zeroing = self.skip_workgroup_zeroing;
        options.skip_bounds_checks = self.skip_bounds_checks;
    }
}

fn target_of(options: &mut Options, (group, binding): Binding) -> &mut BindTarget {
    let default = BindTarget { space: group, register: binding, ..BindTarget::default() };
    options.binding_map.entry((group, binding)).or_insert(default)
}

fn two_numbers(text: &str) -> Parsed<(u32, u32)> {
    let (first, second) = text.split_once(':').ok_or("it has no : between its two numbers")?;
    Ok((first.trim().parse()?, second.trim().parse()?))
}

fn register(text: &str) -> Parsed<(Binding, (u32, u32))> {
    let (binding, register) = pair::<String, String>(text)?;
    Ok((two_numbers(&binding)?, two_numbers(&register)?))
}

fn number(text: &str) -> Parsed<(Binding, u32)> {
    let (binding, number) = pair::<String, u32>(text)?;
    Ok((two_numbers(&binding)?, number))
}

/// A register of the class with this code.
fn of_class<const CLASS: u32>(text: &str) -> Parsed<Register> {
    let register: Register = text.parse()?;
    if register.class as u32 != CLASS {
        return Err(format!("{register} is of another class of registers").into());
    }
    Ok(register)
}

fn of_group<const CLASS: u32>(text: &str) -> Parsed<(u32, Register)> {
    let (group, register) = pair::<u32, String>(text)?;
    Ok((group, of_class::<CLASS>(&register)?))
}
