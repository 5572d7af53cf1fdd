//! Uniforms, buffers and resources in every container, of which some are read, some are read only
//! by dead code, and some not at all.

use super::dice::Dice;
use crate::hlsl::{compare_rows, tables};
use anyhow::Result;

const PROFILES: [&str; 9] =
    ["vs_1_1", "vs_2_0", "ps_2_0", "vs_3_0", "ps_3_0", "ps_4_0", "vs_4_1", "ps_5_0", "ps_5_1"];

/// A type, and what leads from a value of it to a number. `$` stands for that value.
#[derive(Clone)]
struct Type {
    name: String,
    reads: Vec<String>,
    has_objects: bool,
}

struct Generator<'a> {
    dice: &'a mut Dice,
    /// The shader model, times ten.
    model: u32,
    is_pixel: bool,
    names: u32,
    /// The structs and typedefs so far.
    types: Vec<Type>,
    /// An expression for some of the numbers that have been declared.
    reads: Vec<String>,
    /// The number for the next `register` or `packoffset`, so that none overlap.
    next_register: u32,
    /// Some type so far has minimum precision.
    has_min_precision: bool,
}

impl Generator<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn number(&mut self, may_have_order: bool) -> Type {
        let dice = &mut *self.dice;
        let base = match self.model {
            50.. if dice.one_in(8) => dice.pick(&["double", "min16float", "min16int"]),
            40.. if dice.one_in(8) => "uint",
            _ => dice.pick(&["float", "float", "float", "half", "int", "bool"]),
        };
        let rows = dice.roll(1..=4);
        let columns = dice.roll(1..=4);
        let (name, read) = match dice.roll(1..=3) {
            1 => (base.to_owned(), "$".to_owned()),
            2 => (format!("{base}{columns}"), format!("$[{}]", dice.roll(0..=columns - 1))),
            _ => {
                let order = if may_have_order {
                    dice.rarely(3, &["row_major ", "column_major "])
                } else {
                    ""
                };
                let read =
                    format!("$[{}][{}]", dice.roll(0..=rows - 1), dice.roll(0..=columns - 1));
                (format!("{order}{base}{rows}x{columns}"), read)
            }
        };
        self.has_min_precision |= base.starts_with("min");
        Type { name, reads: vec![read], has_objects: false }
    }

    fn vector(&mut self) -> Type {
        Type {
            name: format!("float{}", self.dice.roll(1..=4)),
            reads: vec!["$.x".into()],
            has_objects: false,
        }
    }

    /// A type without objects.
    fn data(&mut self, may_have_order: bool) -> Type {
        if !self.types.is_empty() && self.dice.one_in(3) {
            let known = self.dice.pick(&self.types);
            if !known.has_objects {
                return known;
            }
        }
        self.number(may_have_order)
    }

    fn object(&mut self) -> (Type, char) {
        let most = if self.model >= 50 { 5 } else { 3 };
        let (name, read, letter) = match self.dice.roll(1..=most) {
            _ if self.model < 40 => ("sampler2D".into(), "tex2D($, at.xy).x".into(), 's'),
            1 => ("Texture2D".into(), "$.Load(at.xyz).x".into(), 't'),
            2 => ("Buffer<float2>".into(), "$[at.x].y".into(), 't'),
            3 => ("SamplerState".into(), "sampled.SampleLevel($, at.xy, 0).x".into(), 's'),
            4 => ("ByteAddressBuffer".into(), "$.Load(4)".into(), 't'),
            _ => {
                // In 5.1, FXC takes an index into a matrix here for one into the array of buffers.
                let element = if self.model == 51 { self.vector() } else { self.data(false) };
                let read = element.reads.first().map_or("0".into(), |it| it.replace('$', "$[1]"));
                (format!("StructuredBuffer<{} >", element.name), read, 't')
            }
        };
        let can_read = self.model >= 40 || self.is_pixel;
        Type::of_object(name, can_read.then_some(read), letter)
    }

    fn writable(&mut self) -> (Type, char) {
        // In 5.1, FXC forgets the counter of some arrays of buffers.
        let counted = if self.model == 51 { "$[1].z" } else { "$.IncrementCounter()" };
        let (name, read) = self.dice.pick(&[
            ("RWTexture2D<float>", "$[at.xy]"),
            ("RWBuffer<uint>", "($[at.x] = 1)"),
            ("RWByteAddressBuffer", "$.Load(8)"),
            ("RWStructuredBuffer<float3>", counted),
            ("globallycoherent RWStructuredBuffer<int2>", "$[2].y"),
            ("ConsumeStructuredBuffer<float2>", "$.Consume().x"),
        ]);
        Type::of_object(name.into(), Some(read.into()), 'u')
    }

    /// A `ConstantBuffer` of 5.1, if there is a struct for it.
    fn constant_buffer(&mut self) -> Option<(Type, char)> {
        let fits = |it: &&Type| it.name.starts_with('S') && !it.has_objects && !it.reads.is_empty();
        let element = self.types.iter().rfind(fits)?;
        let name = format!("ConstantBuffer<{}>", element.name);
        Some(Type::of_object(name, Some(self.dice.pick(&element.reads)), 'b'))
    }

    /// Declares a name, perhaps as an array. Gives the text, and what leads from its parent to a
    /// number.
    fn declarator(&mut self, ty: &Type, prefix: &str) -> (String, String, Vec<String>) {
        let name = self.name(prefix);
        let mut dimensions = String::new();
        let mut indices = String::new();
        while dimensions.len() < 6 && self.dice.one_in(4) {
            let length = self.dice.roll(1..=3);
            dimensions += &format!("[{length}]");
            indices += &format!("[{}]", self.dice.roll(0..=length - 1));
        }
        let reads = ty.reads.iter().map(|read| read.replace('$', &format!("${indices}"))).collect();
        (format!("{} {name}{dimensions}", ty.name), name, reads)
    }

    fn structure(&mut self) -> String {
        let mut ty = Type { name: self.name("S"), reads: Vec::new(), has_objects: false };
        let mut text = format!("struct {} {{", ty.name);
        for _ in 0..self.dice.roll(0..=4) {
            let member = if self.model == 50 && self.dice.one_in(5) {
                self.object().0
            } else {
                self.data(true)
            };
            let (declared, name, reads) = self.declarator(&member, "m");
            text += &format!(" {declared};");
            ty.has_objects |= member.has_objects;
            ty.reads.extend(reads.iter().map(|read| read.replace('$', &format!("$.{name}"))));
        }
        self.types.push(ty);
        text + " };"
    }

    fn typedef(&mut self) -> String {
        let element = self.data(true);
        let (declared, name, reads) = self.declarator(&element, "T");
        self.types.push(Type { name, reads, has_objects: false });
        format!("typedef {declared};")
    }

    /// `place` makes the text after the name from a number that nothing else has.
    fn variable(&mut self, ty: &Type, place: Option<&dyn Fn(u32) -> String>) -> String {
        let (declared, name, reads) = self.declarator(ty, "v");
        if !reads.is_empty() && !self.dice.one_in(4) {
            self.reads.push(self.dice.pick(&reads).replace('$', &name));
        }
        let place = place.map(|place| place(self.register())).unwrap_or_default();
        format!("{declared}{place};")
    }

    /// They do not come in rising order.
    fn register(&mut self) -> u32 {
        self.next_register += 1;
        self.next_register * 3 % 7
    }

    /// FXC reads a placed struct of mixed precisions at other offsets than it may reflect.
    fn can_place(&self, ty: &Type) -> bool {
        !self.has_min_precision || !ty.name.starts_with(['S', 'T'])
    }

    fn uniform(&mut self) -> String {
        let has_compound = self.model == 50 && !self.types.is_empty() && self.dice.one_in(4);
        let ty = if has_compound { self.dice.pick(&self.types) } else { self.data(true) };
        let is_placed = !ty.has_objects && self.can_place(&ty) && self.dice.one_in(5);
        let place = |number| format!(" : register(c{})", 9 * number);
        self.variable(&ty, is_placed.then_some(&place))
    }

    fn resource(&mut self) -> String {
        let special = match self.dice.roll(1..=5) {
            1 if self.model >= 50 => Some(self.writable()),
            2 if self.model == 51 => self.constant_buffer(),
            _ => None,
        };
        let (ty, letter) = special.unwrap_or_else(|| self.object());
        let is_placed = self.dice.one_in(3);
        let space =
            if self.model == 51 { self.dice.rarely(3, &[", space1", ", space2"]) } else { "" };
        let stage = if space.is_empty() { self.dice.rarely(8, &["ps, ", "vs, "]) } else { "" };
        let place = |number| format!(" : register({stage}{letter}{}{space})", 2 * number);
        self.variable(&ty, is_placed.then_some(&place))
    }

    /// A scalar or a vector with a value, which may be no uniform.
    fn initialized(&mut self) -> String {
        let storage = self.dice.rarely(2, &["static ", "static const ", "const ", "extern "]);
        let (ty, value) = self.dice.pick(&[
            ("float", "1.5"),
            ("int2", "int2(-3, 2.75)"),
            ("bool", "7"),
            ("float3", "{ 1, 2 * 2, 0.25 }"),
            ("half4", "2"),
            ("float2x3", "{ 1, 2, 3, 4, 5, 6 }"),
        ]);
        let name = self.name("v");
        if !self.dice.one_in(4) {
            self.reads.push(format!("(float){name}"));
        }
        format!("{storage}{ty} {name} = {value};")
    }

    /// Scalars and short vectors in the lanes of one register.
    fn packed_lanes(&mut self) -> String {
        let row = self.dice.roll(0..=3);
        let mut text = format!("cbuffer {} {{", self.name("B"));
        for lane in ["z", "x"] {
            let ty = self.dice.pick(&["float", "int2", "float2", "bool"]);
            let name = self.name("v");
            let lane = if lane == "x" { self.dice.pick(&["", ".x", ".y", ".r"]) } else { ".z" };
            text += &format!(" {ty} {name} : packoffset(c{row}{lane});");
            if self.dice.one_in(2) {
                self.reads.push(format!("{name}.x"));
            }
        }
        text + " };"
    }

    fn buffer(&mut self) -> String {
        let is_texture = self.model >= 40 && self.dice.one_in(6);
        let (keyword, letter) = if is_texture { ("tbuffer", 't') } else { ("cbuffer", 'b') };
        let mut text = format!("{keyword} {}", self.name("B"));
        // FXC's order for those in 5.1 follows no rule that is known.
        if self.dice.one_in(3) || is_texture && self.model == 51 {
            text += &format!(" : register({letter}{})", self.register());
        }
        text += " {";
        let is_packed = self.dice.one_in(5);
        let place = |number| format!(" : packoffset(c{})", 80 * number);
        for _ in 0..self.dice.roll(0..=4) {
            let member = if !is_packed && self.dice.one_in(6) {
                self.resource()
            } else {
                let ty = self.data(true);
                let ty = if is_packed && !self.can_place(&ty) { self.vector() } else { ty };
                self.variable(&ty, is_packed.then_some(&place))
            };
            text += &format!(" {member}");
        }
        text + " };"
    }

    fn declaration(&mut self) -> String {
        match self.dice.roll(1..=13) {
            1 => format!("#pragma pack_matrix({})", self.dice.pick(&["row_major", "column_major"])),
            2 => self.typedef(),
            3 | 4 => self.structure(),
            5 | 6 => self.buffer(),
            7 | 8 => self.resource(),
            9 => self.initialized(),
            10 if self.model >= 40 => self.packed_lanes(),
            // A pixel shader of model 2 keeps the register only if it needs one of the numbers.
            10 => format!(
                "#pragma def({}, c{}, 11, 12, 13, 14)",
                self.dice.pick(&["vs", "ps"]),
                self.register()
            ),
            _ => self.uniform(),
        }
    }
}

impl Type {
    fn of_object(name: String, read: Option<String>, letter: char) -> (Self, char) {
        (Self { name, reads: read.into_iter().collect(), has_objects: true }, letter)
    }
}

pub fn program(dice: &mut Dice) -> String {
    let profile = dice.pick(&PROFILES);
    let digit = |index: usize| u32::from(profile.as_bytes()[index] - b'0');
    let model = 10 * digit(3) + digit(5);
    let is_pixel = profile.starts_with("ps");
    let mut lines = vec![format!("// /T {profile} {}", dice.rarely(4, &["/Zpr", "/Zpc"]))];
    if model >= 40 {
        lines.push("Texture2D sampled;".into());
    }
    let count = dice.roll(1..=7);
    let next_register = dice.roll(0..=6);
    let mut generator = Generator {
        dice,
        model,
        is_pixel,
        names: 0,
        types: Vec::new(),
        reads: Vec::new(),
        next_register,
        has_min_precision: false,
    };
    lines.extend((0..count).map(|_| generator.declaration()));
    let mut parameter = String::new();
    if generator.dice.one_in(6) {
        let ty = generator.data(true);
        parameter = format!(", uniform {}", generator.variable(&ty, None).trim_end_matches(';'));
    }
    let Generator { reads, .. } = generator;

    let output = match (is_pixel, model < 40) {
        (true, true) => "COLOR",
        (true, false) => "SV_Target",
        (false, true) => "POSITION",
        (false, false) => "SV_Position",
    };
    lines.push(format!("float4 main(float4 at : TEXCOORD{parameter}) : {output} {{"));
    lines.push("float4 sum = at; float dead;".into());
    for read in reads {
        lines.push(if dice.one_in(5) {
            format!("dead = {read};")
        } else {
            format!("sum += {read};")
        });
    }
    lines.push("return sum; }\n".into());
    lines.join("\n")
}

/// Leaves out what FXC gets wrong: the marks of use in a `tbuffer`, which are those of other
/// members, and the offset of an empty struct, which is -4 at times. Minimum precision is a hint,
/// which each compiler asks for only if its own code has kept it.
pub fn compare(theirs: &[u8], ours: &[u8]) -> Result<()> {
    let mut theirs = tables(theirs)?;
    let mut ours = tables(ours)?;
    for rows in [&mut theirs, &mut ours] {
        rows.retain(|row| {
            !row.starts_with("Note: shader requires") && row != "Minimum-precision data types"
        });
    }
    let mut is_in_texture = false;
    for (theirs, ours) in theirs.iter_mut().zip(&mut ours) {
        if theirs.starts_with("cbuffer ") || theirs.starts_with("tbuffer ") {
            is_in_texture = theirs.starts_with('t');
        }
        let wrong_from = if theirs.contains("Offset: 42949672") {
            "Offset:"
        } else if is_in_texture {
            " [unused]"
        } else {
            continue;
        };
        for row in [theirs, ours] {
            row.truncate(row.find(wrong_from).unwrap_or(row.len()));
        }
    }
    compare_rows(&theirs, &ours)
}
