//! The text of a root signature.

use super::names::{self, CLASSES, Names};
use super::{Parameter, Range, RootSignature, StaticSampler, UNBOUNDED, Version, Visibility};
use crate::Cursor;
use dxshift_interface::{Register, RegisterClass, Result, error};

const SAMPLER_KEYS: &str = "space visibility flags filter addressU addressV addressW mipLODBias \
    maxAnisotropy comparisonFunc borderColor minLOD maxLOD";

struct Parser<'a> {
    text: Cursor<'a>,
    version: Option<Version>,
    /// Whether to take numbers for codes and flags, which a part can hold but Microsoft's compilers
    /// refuse.
    is_lenient: bool,
}

/// Everything that an item with a register can state.
struct Item {
    /// It holds the register, the visibility and the flags of every kind of item.
    state: StaticSampler,
    count: Option<u32>,
    offset: u32,
}

impl RootSignature {
    /// Compiles a text as Microsoft's compilers do. Without a version, it is 1.1, or 1.2 if the
    /// text needs that.
    pub fn compile(text: &str, version: Option<Version>) -> Result<Self> {
        let (signature, places) = Parser::new(text, version, false).signature()?;
        signature.check_rules(&places)?;
        Ok(signature)
    }

    /// Reads any text that a root signature prints as, also if it breaks Direct3D's rules.
    pub fn from_text(text: &str, version: Option<Version>) -> Result<Self> {
        let (signature, _) = Parser::new(text, version, true).signature()?;
        Ok(signature)
    }

    /// Whether a text starts as that of a root signature does.
    pub fn starts(text: &str) -> bool {
        let mut text = Parser::new(text, None, true).text;
        let keywords =
            ["RootFlags", "RootConstants", "DescriptorTable", "StaticSampler", "CBV", "SRV", "UAV"];
        keywords.iter().any(|keyword| text.take_word(keyword)) && text.take(b'(')
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, version: Option<Version>, is_lenient: bool) -> Self {
        let mut text = Cursor::new(text, 0);
        text.crosses_lines = true;
        Self { text, version, is_lenient }
    }

    /// Also gives the byte at which each parameter, and then each sampler, starts.
    fn signature(&mut self) -> Result<(RootSignature, Vec<usize>)> {
        let mut signature = RootSignature::default();
        let mut has_flags = false;
        let mut places = Vec::new();
        let mut sampler_places = Vec::new();
        while self.text.peek().is_some() {
            let place = self.text.offset();
            if self.text.take_word("RootFlags") {
                if has_flags {
                    return Err(error!(Invalid, "RootFlags is stated twice").at(place));
                }
                self.text.expect(b'(')?;
                has_flags = true;
                signature.flags = self.flags(&names::ROOT_FLAGS, Version::V1_0)?;
                self.text.expect(b')')?;
            } else if self.text.take_word("StaticSampler") {
                signature.samplers.push(self.item(RegisterClass::Sampler, SAMPLER_KEYS)?.state);
                sampler_places.push(place);
            } else {
                signature.parameters.push(self.parameter(place)?);
                places.push(place);
            }
            if self.text.peek().is_some() {
                self.text.expect(b',')?;
            }
        }
        let needs_1_2 = signature.samplers.iter().any(|sampler| sampler.flags != 0);
        signature.version =
            self.version.unwrap_or(if needs_1_2 { Version::V1_2 } else { Version::V1_1 });
        places.extend(sampler_places);
        Ok((signature, places))
    }

    fn class(&mut self, what: &str, allows_sampler: bool) -> Result<RegisterClass> {
        self.text.name(what, |word| {
            let &(class, _) =
                CLASSES.iter().find(|(_, keyword)| word.eq_ignore_ascii_case(keyword))?;
            (allows_sampler || class != RegisterClass::Sampler).then_some(class)
        })
    }

    fn parameter(&mut self, place: usize) -> Result<(Parameter, Visibility)> {
        if self.text.take_word("DescriptorTable") {
            return self.table();
        }
        if self.text.take_word("RootConstants") {
            let Item { state, count, .. } =
                self.item(RegisterClass::ConstantBuffer, "space visibility num32BitConstants")?;
            let count = count.ok_or_else(|| {
                error!(Invalid, "RootConstants lacks num32BitConstants").at(place)
            })?;
            return Ok((
                Parameter::Constants { register: state.register, count },
                state.visibility,
            ));
        }
        let expected = "RootFlags, RootConstants, CBV, SRV, UAV, DescriptorTable or StaticSampler";
        let class = self.class(expected, false)?;
        let Item { state, .. } = self.item(class, "space visibility flags")?;
        Ok((
            Parameter::Descriptor { register: state.register, flags: state.flags },
            state.visibility,
        ))
    }

    fn table(&mut self) -> Result<(Parameter, Visibility)> {
        let mut ranges = Vec::new();
        let mut visibility = None;
        self.text.expect(b'(')?;
        // A part can hold a table without ranges, which the compilers refuse.
        while !(self.is_lenient && self.text.peek() == Some(b')')) {
            if visibility.is_none() && self.text.take_word("visibility") {
                self.text.expect(b'=')?;
                visibility = Some(self.visibility()?);
            } else {
                let class = self.class("CBV, SRV, UAV or Sampler", true)?;
                let Item { state, count, offset } =
                    self.item(class, "space flags numDescriptors offset")?;
                ranges.push(Range {
                    register: state.register,
                    count: count.unwrap_or(1),
                    flags: state.flags,
                    offset,
                });
            }
            if !self.text.take(b',') {
                break;
            }
        }
        self.text.expect(b')')?;
        Ok((Parameter::Table(ranges), visibility.unwrap_or_default()))
    }

    /// A register of `class`, and any of `keys` with their values, in any order.
    fn item(&mut self, class: RegisterClass, keys: &'static str) -> Result<Item> {
        let state = StaticSampler::new(Register { class, space: 0, index: 0 });
        let mut item = Item { state, count: None, offset: UNBOUNDED };
        let mut index = None;
        let mut stated = Vec::new();
        self.text.expect(b'(')?;
        loop {
            let place = self.text.offset();
            let find =
                |word: &str| keys.split_whitespace().find(|key| word.eq_ignore_ascii_case(key));
            if let Some(key) = self.text.attempt(|ahead| find(ahead.word())) {
                if stated.contains(&key) {
                    return Err(error!(Invalid, "{key} is stated twice").at(place));
                }
                stated.push(key);
                self.text.expect(b'=')?;
                self.value(key, keys == SAMPLER_KEYS, &mut item)?;
            } else {
                let what = format_args!("one {class} register, or one of: {keys}");
                index = Some(self.text.name(what, |word| {
                    if index.is_some() {
                        return None;
                    }
                    word.to_ascii_lowercase().strip_prefix(class.name())?.parse().ok()
                })?);
            }
            if !self.text.take(b',') {
                break;
            }
        }
        item.state.register.index =
            index.ok_or_else(|| self.text.expected(format_args!("a {class} register")))?;
        self.text.expect(b')')?;
        Ok(item)
    }

    fn value(
        &mut self,
        key: &str,
        is_sampler: bool,
        Item { state, count, offset }: &mut Item,
    ) -> Result<()> {
        match key {
            "space" => state.register.space = self.number()?,
            "visibility" => state.visibility = self.visibility()?,
            "flags" if is_sampler => {
                state.flags = self.flags(&names::SAMPLER_FLAGS, Version::V1_2)?
            }
            "flags" => state.flags = self.flags(&names::RANGE_FLAGS, Version::V1_1)?,
            "numDescriptors" if self.text.take_word("unbounded") => *count = Some(UNBOUNDED),
            "numDescriptors" | "num32BitConstants" => *count = Some(self.number()?),
            "offset" if self.text.take_word("DESCRIPTOR_RANGE_OFFSET_APPEND") => {}
            "offset" => *offset = self.number()?,
            "filter" => state.filter = self.code(&names::FILTERS)?,
            "addressU" => state.address[0] = self.code(&[names::ADDRESS_MODES])?,
            "addressV" => state.address[1] = self.code(&[names::ADDRESS_MODES])?,
            "addressW" => state.address[2] = self.code(&[names::ADDRESS_MODES])?,
            "maxAnisotropy" => state.max_anisotropy = self.number()?,
            "comparisonFunc" => state.comparison = self.code(&[names::COMPARISONS])?,
            "borderColor" => state.border_colour = self.code(&[names::BORDER_COLOURS])?,
            "mipLODBias" => state.lod_bias = self.text.float()?,
            "minLOD" => state.min_lod = self.text.float()?,
            _ => state.max_lod = self.text.float()?,
        }
        Ok(())
    }

    fn number(&mut self) -> Result<u32> {
        self.text.take(b'+');
        self.text.name("a decimal number below 2^32", |word| word.parse().ok())
    }

    fn visibility(&mut self) -> Result<Visibility> {
        let find = |word: &str| {
            Visibility::from_name(word.to_ascii_uppercase().strip_prefix("SHADER_VISIBILITY_")?)
        };
        self.text.name("a name such as SHADER_VISIBILITY_PIXEL", find)
    }

    /// A name from any of the lists. A list's position counts as a filter's reduction.
    fn code(&mut self, lists: &[Names]) -> Result<u32> {
        let named = |word| {
            (0..)
                .zip(lists)
                .find_map(|(at, list)| Some(list.code(word)? | at << names::REDUCTION_SHIFT))
        };
        let what = format_args!("a name such as {}", lists[0].example());
        self.text.name(what, |word| match named(word) {
            None if self.is_lenient => word.parse().ok(),
            code => code,
        })
    }

    fn flags(&mut self, names: &Names, since: Version) -> Result<u32> {
        if let Some(version) = self.version.filter(|version| *version < since) {
            let error = error!(Invalid, "these flags need root signature {since}, not {version}");
            return Err(error.at(self.text.offset()));
        }
        if self.text.take_word("0") {
            return Ok(0);
        }
        let mut bits = self.code(std::slice::from_ref(names))?;
        while self.text.take(b'|') {
            bits |= self.code(std::slice::from_ref(names))?;
        }
        Ok(bits)
    }
}
