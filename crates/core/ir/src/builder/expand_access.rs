//! Accesses that a target lacks, in terms of simpler ones.

use super::Builder;
use crate::{Inst, Object, Op, Scalar, Type, Value, eval, padded};
use dxshift_interface::{
    Parameter, ParameterSource, Register, RegisterClass, Resource, ResourceKind, Supplied,
    SuppliedIn, error,
};

/// Direct3D's standard patterns for 1, 2, 4, 8 and 16 samples, in sixteenths of a pixel.
#[rustfmt::skip]
const SAMPLE_PATTERNS: [[i8; 2]; 31] = [
    [0, 0],
    [4, 4], [-4, -4],
    [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];
const SAMPLE_PATTERNS_NAME: &str = "sample_positions";

impl Builder {
    pub(super) fn expand_access(&mut self, inst: Inst) -> Value {
        let [handle, a, b, value, comparand] = padded(self.code.operands(&inst));
        match inst.op {
            Op::LoadBuffer => {
                let word = inst.ty.lane().with_scalar(inst.ty.scalar().as_integer());
                let first = self.word_index(handle, a, b, word);
                let mut words = [Value::NONE; 4];
                for (step, loaded) in words[..inst.ty.lanes()].iter_mut().enumerate() {
                    let index = self.binary_bits(Op::IAdd, first, step as u64);
                    *loaded = self.emit(
                        Inst::new(Op::LoadWord, word, [handle, index]).with_flags(inst.flags()),
                    );
                }
                let bits = self.concatenate(&words[..inst.ty.lanes()]);
                self.bitcast(bits, inst.ty)
            }
            Op::StoreBuffer => {
                let bits = self.reinterpret(value, self.type_of(value).scalar().as_integer());
                let ty = self.type_of(bits);
                let first = self.word_index(handle, a, b, ty.lane());
                for step in 0..ty.lanes() {
                    let operands = [
                        handle,
                        self.binary_bits(Op::IAdd, first, step as u64),
                        self.extract(bits, step),
                    ];
                    self.emit(Inst::new(Op::StoreWord, Type::VOID, operands));
                }
                Value::NONE
            }
            Op::AtomicBuffer => {
                let index = self.word_index(handle, a, b, inst.ty);
                self.emit(
                    Inst::new(Op::AtomicWord, inst.ty, [handle, index, value, comparand])
                        .with_imm(inst.imm),
                )
            }
            Op::TextureSize => {
                let size = self.emit(Inst::new(inst.op, inst.ty, [handle, a]));
                if !a.is_some() || self.code.splat_bits(a) == Some(0) {
                    return size;
                }
                let levels = self.emit(Inst::new(Op::TextureLevels, Type::I32, [handle]));
                let (exists, zero) = (self.binary(Op::ULt, a, levels), self.splat(inst.ty, 0));
                self.select(exists, size, zero)
            }
            Op::SamplePosition => self.standard_sample_position(handle, a),
            op if op.is_wave() => self.expand_wave(inst),
            _ => self.no_expansion(inst),
        }
    }

    /// The position of a byte offset, within `element` if there is one, in an array of `word`s.
    fn word_index(&mut self, handle: Value, element: Value, offset: Value, word: Type) -> Value {
        let word_bytes = u64::from(word.scalar().bits() / 8);
        let within = self.binary_bits(Op::UShr, offset, word_bytes.ilog2().into());
        if !element.is_some() {
            return within;
        }
        let stride = u64::from(self.resource(handle).size).max(1);
        // Without this limit, the address of an element far out of range would wrap around into
        // range.
        let element = self.binary_bits(Op::UMin, element, (1 << 32) / stride - 1);
        let start = self.binary_bits(Op::IMul, element, stride / word_bytes);
        self.binary(Op::IAdd, start, within)
    }

    fn standard_sample_position(&mut self, handle: Value, sample: Value) -> Value {
        let known =
            self.module.objects.iter().position(|object| object.name == SAMPLE_PATTERNS_NAME);
        let table = known.unwrap_or_else(|| {
            let lanes = SAMPLE_PATTERNS.as_flattened().iter();
            let data = lanes
                .map(|&sixteenths| eval::from_float(Scalar::F32, f64::from(sixteenths) / 16.0))
                .collect();
            self.declare_object(Object::table(SAMPLE_PATTERNS_NAME, Scalar::F32.times(2), data))
        });
        let count = match handle.some() {
            Some(handle) => self.emit(Inst::new(Op::TextureSamples, Type::I32, [handle])),
            None => self.parameter(Parameter::SampleCount),
        };
        // The pattern for n samples starts at row n - 1, and row 0 is the centre.
        let first = self.binary_bits(Op::ISub, count, 1);
        let (exists, row) =
            (self.binary(Op::ULt, sample, count), self.binary(Op::IAdd, first, sample));
        let centre = self.uint(0);
        let row = self.select(exists, row, centre);
        self.load(table, row)
    }

    pub(super) fn resolve_parameter(&mut self, inst: Inst) -> Value {
        let Some(parameter) = Parameter::from_code(inst.imm) else {
            return self.no_expansion(inst);
        };
        let source = self
            .parameters
            .get(&parameter)
            .cloned()
            .unwrap_or(ParameterSource::Specialization(inst.imm));
        let has_constants = !self.lowering.lacks(&Inst::new(Op::SpecConstant, inst.ty, []));
        if !has_constants && matches!(source, ParameterSource::Specialization(_)) {
            // Direct3D's own formats can ask the pipeline for this one.
            if parameter != Parameter::SampleCount {
                self.refuse(error!(
                    Options,
                    "the target needs the parameter {parameter} as numbers or in a b register"
                ));
            }
            return self.append(inst);
        }
        let scalar = inst.ty.scalar();
        let mut lanes = [Value::NONE; 4];
        for (index, &default) in parameter.default_bits().iter().enumerate() {
            let default = self.constant(scalar, default.into());
            let (own, step, count) = match &source {
                ParameterSource::Lanes(sources) if sources.len() == inst.ty.lanes() => {
                    (&sources[index], 0, 1)
                }
                whole => (whole, index, inst.ty.lanes()),
            };
            match *own {
                ParameterSource::Literal(ref numbers) if numbers.len() != count => {
                    self.refuse(error!(Options, "{parameter} takes {} numbers", inst.ty.lanes()))
                }
                ParameterSource::Specialization(first)
                    if !self.module.specialization.contains(&(parameter, first)) =>
                {
                    self.module.specialization.push((parameter, first))
                }
                _ => {}
            }
            match *own {
                ParameterSource::Specialization(id) => {
                    self.note_supplied(parameter, SuppliedIn::Constant(id))
                }
                ParameterSource::Buffer { register, offset } => {
                    self.note_supplied(parameter, SuppliedIn::Buffer { register, offset });
                }
                _ => {}
            }
            lanes[index] = self.parameter_lane(own, step, default);
        }
        self.concatenate(&lanes[..inst.ty.lanes()])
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
        let (ty, scalar) = (self.type_of(default), self.type_of(default).scalar());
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
                self.emit(constant.with_imm(first.wrapping_add(lane as u32)))
            }
            ParameterSource::Buffer { register, offset }
                if register.class == RegisterClass::ConstantBuffer
                    && offset % 4 == 0
                    && offset <= 0xfff0 =>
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
        resource.size = resource.size.max((offset + 4).next_multiple_of(16));
        let element = if resource.is_descriptor_array() { self.uint(0) } else { Value::NONE };
        let (handle, row) = (self.handle(index, element, false), self.uint(offset / 16));
        let row = self.load_row(handle, row, scalar);
        self.extract(row, offset as usize / 4 % 4)
    }
}
