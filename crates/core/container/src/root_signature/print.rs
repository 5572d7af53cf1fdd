//! A root signature as its text, with one item on each line and no default stated.

use super::names::{self, Names, keyword};
use super::{Parameter, Range, RootSignature, StaticSampler, UNBOUNDED, Visibility};
use dxshift_interface::Register;
use std::fmt::{self, Display};

/// What stands between the parentheses of one item.
struct Arguments(Vec<String>);

impl Arguments {
    fn of(register: Register) -> Self {
        let name = format!("{}{}", register.class, register.index);
        Self(vec![name]).number("space", register.space, 0)
    }

    fn with(mut self, key: &str, value: impl Display, is_stated: bool) -> Self {
        if is_stated {
            self.0.push(format!("{key} = {value}"));
        }
        self
    }

    fn number(self, key: &str, value: u32, default: u32) -> Self {
        self.with(key, value, value != default)
    }

    fn float(self, key: &str, value: f32, default: f32) -> Self {
        self.with(key, format_args!("{value:?}"), value.to_bits() != default.to_bits())
    }

    fn code(self, key: &str, names: &Names, value: u32, default: u32) -> Self {
        self.with(key, names.name(value).unwrap_or_else(|| value.to_string()), value != default)
    }

    fn flags(self, names: &Names, bits: u32) -> Self {
        self.with("flags", names.flags(bits), bits != 0)
    }

    fn item(self, keyword: &str, visibility: Visibility) -> String {
        let all = self.with(
            "visibility",
            format_args!("SHADER_VISIBILITY_{visibility}"),
            visibility != Visibility::All,
        );
        format!("{keyword}({})", all.0.join(", "))
    }
}

fn range(&Range { register, count, flags, offset }: &Range) -> String {
    let descriptors = if count == UNBOUNDED { "unbounded".into() } else { count.to_string() };
    Arguments::of(register)
        .with("numDescriptors", descriptors, count != 1)
        .number("offset", offset, UNBOUNDED)
        .flags(&names::RANGE_FLAGS, flags)
        .item(keyword(register.class), Visibility::All)
}

fn parameter((parameter, visibility): &(Parameter, Visibility)) -> String {
    match *parameter {
        Parameter::Table(ref ranges) => {
            Arguments(ranges.iter().map(range).collect()).item("DescriptorTable", *visibility)
        }
        Parameter::Constants { register, count } => Arguments::of(register)
            .with("num32BitConstants", count, true)
            .item("RootConstants", *visibility),
        Parameter::Descriptor { register, flags } => Arguments::of(register)
            .flags(&names::RANGE_FLAGS, flags)
            .item(keyword(register.class), *visibility),
    }
}

fn sampler(own: &StaticSampler) -> String {
    let default = StaticSampler::new(own.register);
    let filter = names::filter_name(own.filter).unwrap_or_else(|| own.filter.to_string());
    Arguments::of(own.register)
        .with("filter", filter, own.filter != default.filter)
        .code("addressU", &names::ADDRESS_MODES, own.address[0], default.address[0])
        .code("addressV", &names::ADDRESS_MODES, own.address[1], default.address[1])
        .code("addressW", &names::ADDRESS_MODES, own.address[2], default.address[2])
        .float("mipLODBias", own.lod_bias, default.lod_bias)
        .number("maxAnisotropy", own.max_anisotropy, default.max_anisotropy)
        .code("comparisonFunc", &names::COMPARISONS, own.comparison, default.comparison)
        .code("borderColor", &names::BORDER_COLOURS, own.border_colour, default.border_colour)
        .float("minLOD", own.min_lod, default.min_lod)
        .float("maxLOD", own.max_lod, default.max_lod)
        .flags(&names::SAMPLER_FLAGS, own.flags)
        .item("StaticSampler", own.visibility)
}

impl RootSignature {
    /// The same with every code that the text of Microsoft's compilers cannot name, and that has no
    /// effect, at its default. Programs leave the comparison of an ordinary sampler at 0.
    #[must_use]
    pub fn normalized(mut self) -> Self {
        for own in self.samplers.iter_mut().filter(|own| own.comparison == 0) {
            own.comparison = StaticSampler::new(own.register).comparison;
        }
        self
    }
}

impl Display for RootSignature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items = Vec::new();
        if self.flags != 0 {
            items.push(format!("RootFlags({})", names::ROOT_FLAGS.flags(self.flags)));
        }
        items.extend(self.parameters.iter().map(parameter));
        items.extend(self.samplers.iter().map(sampler));
        // An empty text would not be recognized as a root signature.
        if items.is_empty() {
            items.push("RootFlags(0)".into());
        }
        formatter.write_str(&items.join(",\n"))
    }
}
