//! The values of parameters and states as text.

use crate::states::{State, Takes};
use crate::{Assignment, Instance, Kind, Scalar, Source, Value, Variable, Version};
use dxshift_container::Reader;
use dxshift_d3d9::expression::Expression;
use dxshift_interface::{Result, error, printable};

/// A larger integer is shown in hexadecimal.
const LARGEST_DECIMAL: u32 = 10_000;

fn number(scalar: Scalar, bits: u32) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int if bits as i32 > LARGEST_DECIMAL as i32 => format!("{bits:#010x}"),
        Scalar::Uint if bits > LARGEST_DECIMAL => format!("{bits:#010x}"),
        Scalar::Int => (bits as i32).to_string(),
        Scalar::Uint => bits.to_string(),
        Scalar::Float => {
            let mut text = String::new();
            dxshift_d3d9::general(&mut text, f32::from_bits(bits).into(), 9);
            text
        }
    }
}

pub(super) fn instance((name, index): &Instance) -> String {
    let name = printable(name);
    match index {
        Some(index) => format!("{name}[{index}]"),
        None => name.into(),
    }
}

/// A parameter's numbers, strings or instances.
pub(crate) fn value(Variable { ty, value, .. }: &Variable) -> String {
    let items: Vec<String> = match (value, &ty.kind) {
        (Value::Numbers(words), Kind::Numeric(numeric)) => {
            words.iter().map(|&bits| number(numeric.scalar, bits)).collect()
        }
        (Value::Numbers(words), _) => words.iter().map(|bits| format!("{bits:#010x}")).collect(),
        (Value::Strings(strings), _) => strings
            .iter()
            .map(|text| format!("\"{}\"", printable(&String::from_utf8_lossy(text))))
            .collect(),
        (Value::Instances(instances), _) => instances.iter().map(instance).collect(),
        _ => return String::new(),
    };
    match &items[..] {
        [only] => only.clone(),
        [first, rest @ ..]
            if matches!(value, Value::Numbers(_)) && rest.iter().all(|item| item == first) =>
        {
            format!("{{ {first} }}")
        }
        _ => format!("{{ {} }}", items.join(", ")),
    }
}

/// A sampler of `fx_2_0` gives its states an index that means nothing.
pub(crate) fn state_name(version: Version, assignment: &Assignment, is_pass: bool) -> String {
    match State::of_assignment(version, assignment) {
        Some(state) if state.indices == 0 || (version == Version::V2_0 && !is_pass) => {
            state.name.into()
        }
        Some(state) => format!("{}[{}]", state.name, assignment.index),
        None => format!("State{}[{}]", assignment.state, assignment.index),
    }
}

fn numbers(state: Option<&State>, numbers: &[(Scalar, u32)]) -> String {
    let takes = state.map_or(Takes::Int, |state| state.takes);
    let show = |&(scalar, bits): &(Scalar, u32)| {
        let name = state.and_then(|state| {
            state.values().find(|&(_, value)| value == bits && scalar != Scalar::Float)
        });
        match (name, takes, scalar) {
            (Some((name, _)), ..) => format!("{name} /* {} */", number(scalar, bits)),
            (_, Takes::Byte, Scalar::Int | Scalar::Uint) => format!("{bits:#04x}"),
            _ => number(scalar, bits),
        }
    };
    let ty = match takes {
        Takes::Object(_) if matches!(numbers, [(_, 0)]) => return "NULL".into(),
        Takes::Bool => "bool",
        Takes::Byte => "byte",
        Takes::Float | Takes::Vector | Takes::Matrix => "float",
        Takes::Registers(scalar) => scalar.name(),
        Takes::Int | Takes::Object(_) => "uint",
    };
    let count = if numbers.len() > 1 { numbers.len().to_string() } else { String::new() };
    format!("{ty}{count}({})", numbers.iter().map(show).collect::<Vec<_>>().join(", "))
}

/// `separator` stands between the instructions of an expression.
pub(crate) fn state_value(
    version: Version,
    assignment: &Assignment,
    separator: &str,
) -> Result<String> {
    let computed = |code: &[u8]| {
        let lines = Expression::decode(Reader::new(code, 0))
            .and_then(|(expression, table)| expression.lines(table));
        let lines = lines
            .map_err(|error| error!(Invalid, "an expression of the effect is damaged: {error}"))?;
        Ok(format!("eval({})", lines.join(separator)))
    };
    Ok(match &assignment.source {
        Source::Numbers(values) => numbers(State::of_assignment(version, assignment), values),
        Source::Variable(name) => printable(name).into(),
        Source::Element(name, index) => format!("{}[{index}]", printable(name)),
        Source::ElementAt(name, index) => format!("{}[{}]", printable(name), printable(index)),
        Source::ComputedElement(name, code) => format!("{}[{}]", printable(name), computed(code)?),
        Source::Computed(code) => computed(code)?,
        Source::Shader(shader) => format!("a shader of {} bytes", shader.code.len()),
    })
}
