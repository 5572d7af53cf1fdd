//! Inputs and outputs in nested structs, arrays and matrices, of which only some are used.

use super::dice::Dice;

const PROFILES: [&str; 12] = [
    "vs_4_0", "ps_4_0", "vs_5_0", "ps_5_0", "ps_4_1", "vs_5_1", "gs_4_0", "gs_5_0", "hs_5_0",
    "ds_5_0", "vs_3_0", "ps_3_0",
];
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

const VERTEX_INPUTS: [(&str, &str); 2] = [("uint", "SV_VertexID"), ("uint", "SV_InstanceID")];

/// A parameter or a field.
struct Member {
    declaration: String,
    /// Its parts that are scalars, vectors or matrices, each with its way to one number.
    leaves: Vec<(String, &'static str)>,
}

struct Generator<'a> {
    dice: &'a mut Dice,
    is_legacy: bool,
    has_min_precision: bool,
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
        let base = if self.is_legacy {
            self.dice.pick(&["float", "half"])
        } else if self.has_min_precision && self.dice.one_in(6) {
            self.dice.pick(&["min16float", "min16uint"])
        } else {
            self.dice.pick(&["float", "float", "float", "int", "uint"])
        };
        let mode =
            if base == "float" && !self.is_legacy { self.dice.rarely(4, &MODES) } else { "" };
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
        let semantic = if self.is_legacy {
            let usages = ["TEXCOORD", "NORMAL", "TANGENT", "BINORMAL", "BLENDWEIGHT"];
            format!("{}{}", usages[number as usize % usages.len()], number / 5 * 4)
        } else {
            format!("N{number}_")
        };
        Member { declaration: format!("{mode}{ty} {name}{dimension} : {semantic}"), leaves }
    }

    /// Declares a struct whose members may take these system values.
    fn side(&mut self, name: &str, system_values: &[(&'static str, &'static str)]) -> Vec<Member> {
        self.system_values = if self.is_legacy { Vec::new() } else { system_values.to_vec() };
        let members: Vec<_> = (0..self.dice.roll(1..=3)).map(|_| self.member(1)).collect();
        let body: String = members.iter().map(|it| format!("{}; ", it.declaration)).collect();
        self.structs.push(format!("struct {name} {{ {body}}};"));
        members
    }

    /// Adds some of the leaves to `sum`.
    fn reads(&mut self, parent: &str, members: &[Member]) -> String {
        let mut body = String::from("float sum = 0, dead;\n");
        for (leaf, lane) in members.iter().flat_map(|it| &it.leaves) {
            body += &match self.dice.roll(1..=4) {
                1 => String::new(),
                2 => format!("dead = {parent}{leaf}{lane};\n"),
                _ => format!("sum += {parent}{leaf}{lane};\n"),
            };
        }
        body
    }

    fn pixel_shader(&mut self) -> String {
        self.system_values = if self.is_legacy { Vec::new() } else { PIXEL_INPUTS.to_vec() };
        let members: Vec<_> = (0..self.dice.roll(1..=4)).map(|_| self.member(0)).collect();
        let parameters: Vec<_> = members.iter().map(|it| it.declaration.as_str()).collect();
        let body = self.reads("", &members);
        format!("float4 main({}) : SV_Target {{\n{body}return sum; }}", parameters.join(", "))
    }

    fn other_stage(&mut self, stage: &str) -> String {
        let (parent, system_values) =
            if stage == "vs" { ("i.", &VERTEX_INPUTS[..]) } else { ("i[1].", &VERTEX_OUTPUTS[..]) };
        let inputs = self.side("In", system_values);
        let outputs = self.side("Out", &VERTEX_OUTPUTS);
        let mut body = self.reads(parent, &inputs) + "Out o;\n";
        for (leaf, _) in outputs.iter().flat_map(|it| &it.leaves) {
            body += &format!("o.{leaf} = sum;\n");
        }
        match stage {
            "vs" if self.is_legacy => {
                format!("Out main(In i, out float4 at : POSITION) {{\n{body}at = 1; return o; }}")
            }
            "vs" => format!("Out main(In i) {{\n{body}return o; }}"),
            "gs" => format!(
                "[maxvertexcount(2)] void main(line In i[2], inout LineStream<Out> s) {{\n{body}s.Append(o); }}"
            ),
            _ => self.tessellation(stage, &body),
        }
    }

    fn tessellation(&mut self, stage: &str, body: &str) -> String {
        let (domain, factors, topology) = self.dice.pick(&[
            ("tri", "float e[3] : SV_TessFactor; float n : SV_InsideTessFactor;", "triangle_cw"),
            ("quad", "float e[4] : SV_TessFactor; float n[2] : SV_InsideTessFactor;", "point"),
            ("isoline", "float e[2] : SV_TessFactor;", "line"),
        ]);
        let constants = self.side("Own", &[]);
        let members =
            if self.dice.one_in(2) { ["Own own;", factors] } else { [factors, "Own own;"] };
        self.structs.push(format!("struct Patch {{ {} }};", members.join(" ")));
        if stage == "ds" {
            let reads = self.reads("p.own.", &constants);
            return format!(
                "float constants(Patch p) {{\n{reads}return sum; }}\n[domain(\"{domain}\")]\n\
                 Out main(Patch p, const OutputPatch<In, 3> i) {{\n{}return o; }}",
                body.replace("sum = 0", "sum = constants(p)")
            );
        }
        format!(
            "Patch constants() {{ return (Patch)2; }}\n\
             [domain(\"{domain}\")] [partitioning(\"integer\")] [outputtopology(\"{topology}\")]\n\
             [outputcontrolpoints(3)] [patchconstantfunc(\"constants\")]\n\
             Out main(InputPatch<In, 3> i) {{\n{body}return o; }}"
        )
    }
}

pub fn program(dice: &mut Dice) -> String {
    let profile = dice.pick(&PROFILES);
    let mut generator = Generator {
        dice,
        is_legacy: profile.ends_with("3_0"),
        has_min_precision: profile.ends_with("5_0"),
        names: 0,
        structs: Vec::new(),
        system_values: Vec::new(),
    };
    let main = match &profile[..2] {
        "ps" => generator.pixel_shader(),
        stage => generator.other_stage(stage),
    };
    format!("// /T {profile}\n{}\n{main}\n", generator.structs.join("\n"))
}
