//! Inputs and outputs in nested structs, arrays and matrices, of which only some are used.

use super::dice::Dice;

const PROFILES: [&str; 6] = ["vs_4_0", "ps_4_0", "vs_5_0", "ps_5_0", "ps_4_1", "vs_5_1"];
const MODES: [&str; 4] = ["nointerpolation ", "centroid ", "noperspective ", "linear "];
/// Each with its type.
const PIXEL_INPUTS: [(&str, &str); 5] = [
    ("float4", "SV_Position"),
    ("uint", "SV_PrimitiveID"),
    ("float2", "SV_ClipDistance"),
    ("float", "SV_CullDistance"),
    ("uint", "SV_RenderTargetArrayIndex"),
];
const VERTEX_OUTPUTS: [(&str, &str); 3] =
    [("float4", "SV_Position"), ("float2", "SV_ClipDistance"), ("float", "SV_CullDistance")];

/// A parameter or a field.
struct Member {
    declaration: String,
    /// Its parts that are scalars, vectors or matrices, each with its way to one number.
    leaves: Vec<(String, &'static str)>,
}

struct Generator<'a> {
    dice: &'a mut Dice,
    names: u32,
    structs: Vec<String>,
    /// Those that are left.
    system_values: Vec<(&'static str, &'static str)>,
}

impl Generator<'_> {
    fn member(&mut self, depth: u32) -> Member {
        self.names += 1;
        let number = self.names;
        let name = format!("m{number}");
        if depth < 2 && self.dice.one_in(3) {
            let fields: Vec<_> =
                (0..self.dice.roll(1..=3)).map(|_| self.member(depth + 1)).collect();
            let body: String = fields.iter().map(|it| format!("{}; ", it.declaration)).collect();
            self.structs.push(format!("struct S{number} {{ {body}}};"));
            let leaves = fields.into_iter().flat_map(|it| it.leaves);
            let leaves = leaves.map(|(leaf, lane)| (format!("{name}.{leaf}"), lane)).collect();
            return Member { declaration: format!("S{number} {name}"), leaves };
        }
        if !self.system_values.is_empty() && self.dice.one_in(5) {
            let index = self.dice.index(self.system_values.len());
            let (ty, semantic) = self.system_values.remove(index);
            return Member {
                declaration: format!("{ty} {name} : {semantic}"),
                leaves: vec![(name, ".x")],
            };
        }
        let base = self.dice.pick(&["float", "float", "float", "int", "uint"]);
        let mode = if base == "float" { self.dice.rarely(4, &MODES) } else { "" };
        let lanes = self.dice.roll(1..=4);
        let (ty, lane) = if self.dice.one_in(8) {
            let order = self.dice.rarely(2, &["row_major "]);
            (format!("{order}{base}{}x{lanes}", self.dice.roll(1..=2)), "._11")
        } else {
            (format!("{base}{lanes}"), ".x")
        };
        let (dimension, leaves) = if self.dice.one_in(8) {
            ("[2]", vec![(format!("{name}[0]"), lane), (format!("{name}[1]"), lane)])
        } else {
            ("", vec![(name.clone(), lane)])
        };
        Member { declaration: format!("{mode}{ty} {name}{dimension} : N{number}_"), leaves }
    }
}

pub fn program(dice: &mut Dice) -> String {
    let profile = dice.pick(&PROFILES);
    let is_pixel = profile.starts_with("ps");
    let count = dice.roll(1..=4);
    let system_values = if is_pixel { PIXEL_INPUTS.to_vec() } else { VERTEX_OUTPUTS.to_vec() };
    let mut generator = Generator { dice, names: 0, structs: Vec::new(), system_values };
    let members: Vec<_> = (0..count).map(|_| generator.member(0)).collect();
    let structs = generator.structs.join("\n");
    let direction = if is_pixel { "" } else { "out " };
    let parameters: Vec<_> =
        members.iter().map(|it| format!("{direction}{}", it.declaration)).collect();
    let parameters = parameters.join(", ");

    let mut body = String::new();
    for (leaf, lane) in members.iter().flat_map(|it| &it.leaves) {
        body += &match dice.roll(1..=4) {
            _ if !is_pixel => format!("{leaf} = at.y;\n"),
            1 => String::new(),
            2 => format!("dead = {leaf}{lane};\n"),
            _ => format!("sum += {leaf}{lane};\n"),
        };
    }
    let main = if is_pixel {
        format!(
            "float4 main({parameters}) : SV_Target {{\nfloat sum = 0, dead;\n{body}return sum; }}"
        )
    } else {
        format!("void main(float4 at : AT, {parameters}) {{\n{body}}}")
    };
    format!("// /T {profile}\n{structs}\n{main}\n")
}
