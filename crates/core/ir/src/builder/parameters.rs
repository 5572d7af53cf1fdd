//! Pipeline state, as literals, specialization constants or members of a constant buffer.

use super::Builder;
use crate::{Inst, Op, Scalar, Value, eval};
use dxshift_interface::{
    Parameter, ParameterSource, Register, RegisterClass, Resource, ResourceKind, Supplied,
    SuppliedIn, error,
};

const ROW_BYTES: u32 = 16;
/// The last row of the largest constant buffer.
const LAST_OFFSET: u32 = (1 << 16) - ROW_BYTES;

impl Builder {
    /// Expands an [`Op::Parameter`].
    pub(super) fn resolve_parameter(&mut self, inst: Inst) -> Value {
        let parameter = inst.parameter();
        let lane_count = inst.ty.lanes();
        let by_default = ParameterSource::Specialization(parameter as u32);
        let source = self.parameters.get(&parameter).cloned().unwrap_or(by_default);
        if matches!(source, ParameterSource::Specialization(_)) && self.expands(Op::SpecConstant) {
            // Direct3D's own formats can ask the pipeline for this one.
            if parameter != Parameter::SampleCount {
                self.refuse(error!(
                    Options,
                    "the target needs the parameter {parameter} as numbers or in a b register"
                ));
            }
            return self.append(inst);
        }
        let mut lanes = [Value::NONE; 4];
        for (index, &default) in parameter.default_bits().iter().enumerate() {
            let default = self.constant(inst.ty.scalar(), default.into());
            lanes[index] = match &source {
                ParameterSource::Lanes(sources) if sources.len() == lane_count => {
                    self.note_source(parameter, &sources[index], 1);
                    self.parameter_lane(&sources[index], 0, default)
                }
                whole => {
                    self.note_source(parameter, whole, lane_count);
                    self.parameter_lane(whole, index, default)
                }
            };
        }
        self.concatenate(&lanes[..lane_count])
    }

    /// Checks and records the source of `count` lanes of a parameter.
    fn note_source(&mut self, parameter: Parameter, source: &ParameterSource, count: usize) {
        match *source {
            ParameterSource::Literal(ref numbers) if numbers.len() != count => {
                let lanes = parameter.default_bits().len();
                self.refuse(error!(Options, "{parameter} takes {lanes} numbers"));
            }
            ParameterSource::Specialization(first) => {
                if !self.module.specialization.contains(&(parameter, first)) {
                    self.module.specialization.push((parameter, first));
                }
                self.note_supplied(parameter, SuppliedIn::Constant(first));
            }
            ParameterSource::Buffer { register, offset } => {
                self.note_supplied(parameter, SuppliedIn::Buffer { register, offset });
            }
            _ => {}
        }
    }

    /// Whether the caller has said where a parameter comes from.
    pub fn has_source(&self, parameter: Parameter) -> bool {
        self.parameters.contains_key(&parameter)
    }

    /// Adds to the list of what the application has to provide.
    pub fn note_supplied(&mut self, parameter: Parameter, place: SuppliedIn) {
        let supplied = Supplied::new(parameter, place);
        if !self.module.supplied.contains(&supplied) {
            self.module.supplied.push(supplied);
        }
    }

    /// One lane of pipeline state, of the type of the constant `default`.
    pub fn parameter_lane(
        &mut self,
        source: &ParameterSource,
        lane: usize,
        default: Value,
    ) -> Value {
        let ty = self.type_of(default);
        let scalar = self.type_of(default).scalar();
        let constant = Inst::new(Op::SpecConstant, ty, [default]);
        match *source {
            ParameterSource::Literal(ref numbers) if let Some(&number) = numbers.get(lane) => self
                .constant(
                    scalar,
                    if scalar.is_float() {
                        eval::from_float(scalar, number)
                    } else {
                        number as u64
                    },
                ),
            ParameterSource::Specialization(first) if !self.lowering.lacks(&constant) => {
                self.emit(constant.with_spec_id(first.wrapping_add(lane as u32)))
            }
            ParameterSource::Buffer { register, offset }
                if register.class == RegisterClass::ConstantBuffer
                    && offset % 4 == 0
                    && offset <= LAST_OFFSET =>
            {
                self.parameter_in_buffer(register, offset + 4 * lane as u32, scalar)
            }
            _ => {
                self.refuse(error!(
                    Options,
                    "a parameter needs a number for each lane, or an aligned place in a b register"
                ));
                default
            }
        }
    }

    fn parameter_in_buffer(&mut self, register: Register, offset: u32, scalar: Scalar) -> Value {
        let known = self
            .module
            .interface
            .resources
            .iter()
            .position(|resource| resource.register == register);
        let index = known.unwrap_or_else(|| {
            self.declare_resource(
                Resource::new(ResourceKind::ConstantBuffer, register)
                    .with_name("parameters".into()),
            )
        });
        let resource = &mut self.module.interface.resources[index];
        resource.size = resource.size.max((offset + 4).next_multiple_of(ROW_BYTES));
        let element = if resource.is_descriptor_array() { self.uint(0) } else { Value::NONE };
        let handle = self.handle(index, element, false);
        let row = self.uint(offset / ROW_BYTES);
        let row = self.load_row(handle, row, scalar);
        self.extract(row, offset as usize / 4 % 4)
    }
}
