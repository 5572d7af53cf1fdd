//! The listing of `fxc /dumpbin`, and one in the same manner for `fx_2_0`.

mod values;

pub(crate) use values::{state_name, state_value, value};

use crate::{
    Assignment, Buffer, Effect, Group, Kind, Member, Shader, Source, Technique, Type, Value,
    Variable, Version,
};
use dxshift_container::{Container, Reader};
use dxshift_interface::{Result, error, printable};
use std::fmt::{Display, Write};

/// The column of the comment with a variable's offset.
const COMMENT_COLUMN: usize = 40;

struct Printer {
    version: Version,
    out: String,
}

macro_rules! put {
    ($printer:expr, $indent:expr, $($format:tt)*) => {
        $printer.put($indent, format_args!($($format)*))
    };
}

impl Effect {
    /// The parameters and techniques, with the listings of the shaders.
    pub fn listing(&self) -> Result<String> {
        let out = format!("//\n// FX Version: {}\n", self.version);
        let mut printer = Printer { version: self.version, out };
        if self.version == Version::V2_0 {
            printer.section(0, "parameter", self.variables.iter(), Printer::global)?;
        } else {
            printer.parameters(self)?;
        }
        if self.version == Version::V5_0 {
            printer.section(0, "groups", self.groups.iter(), Printer::group)?;
        } else {
            printer.techniques(0, self.techniques())?;
        }
        Ok(printer.out)
    }
}

fn shader_listing(code: &[u8]) -> Result<String> {
    if !code.starts_with(dxshift_container::MAGIC) {
        return dxshift_d3d9::listing(Reader::new(code, 0));
    }
    let container = Container::parse(code)?;
    let code =
        dxshift_dxbc::code_part(&container).ok_or_else(|| error!(Invalid, "it has no code"))?;
    dxshift_dxbc::listing(&container, code)
}

impl Printer {
    fn put(&mut self, indent: usize, text: impl Display) {
        // Writing to a `String` cannot fail.
        let _ = write!(self.out, "{:indent$}{text}", "");
    }

    /// Those of `fx_4_0` and later.
    fn parameters(&mut self, effect: &Effect) -> Result<()> {
        let Effect { buffers, variables, .. } = effect;
        if matches!(self.version, Version::V4_0 | Version::V4_1) {
            let is_child = buffers.iter().any(|buffer| buffer.is_shared)
                || variables.iter().any(|variable| variable.is_shared);
            put!(self, 0, "// Child effect (requires effect pool): {is_child}\n");
        }
        for (is_shared, place) in [(false, "local"), (true, "shared")] {
            self.section(
                0,
                &format!("{place} buffer"),
                effect.buffers_where(is_shared),
                Self::buffer,
            )?;
            self.section(
                0,
                &format!("{place} object"),
                effect.objects_where(is_shared),
                Self::global,
            )?;
        }
        self.section(0, "local interface", effect.interfaces(), Self::global)
    }

    fn global(&mut self, variable: &Variable) -> Result<()> {
        self.variable(0, variable, ";\n")
    }

    fn group(&mut self, group: &Group) -> Result<()> {
        self.open(0, "fxgroup", &group.name, &group.annotations)?;
        self.techniques(4, group.techniques.iter())?;
        put!(self, 0, "}}\n\n");
        Ok(())
    }

    fn techniques<'a>(
        &mut self,
        indent: usize,
        techniques: impl Iterator<Item = &'a Technique> + Clone,
    ) -> Result<()> {
        self.section(indent, "technique", techniques, |printer, technique| {
            printer.technique(indent, technique)
        })
    }

    /// Prints some items after a comment that counts them.
    fn section<T>(
        &mut self,
        indent: usize,
        title: &str,
        items: impl Iterator<Item = T> + Clone,
        mut print: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        let count = items.clone().count();
        if count > 0 {
            put!(self, indent, "//\n{:indent$}// {count} {title}(s)\n{:indent$}//\n", "", "");
        }
        for item in items {
            print(self, item)?;
        }
        if self.out.ends_with(";\n") {
            self.out.push('\n');
        }
        Ok(())
    }

    fn annotations(&mut self, indent: usize, annotations: &[Variable]) -> Result<()> {
        if annotations.is_empty() {
            return Ok(());
        }
        put!(self, 0, "\n{:indent$}<\n", "");
        for annotation @ Variable { name, ty, .. } in annotations {
            put!(self, indent + 4, "{} {}", printable(&ty.name), declarator(name, ty));
            self.initializer(indent + 4, annotation)?;
            put!(self, 0, ";\n");
        }
        put!(self, indent, ">");
        Ok(())
    }

    fn open(
        &mut self,
        indent: usize,
        keyword: &str,
        name: &str,
        annotations: &[Variable],
    ) -> Result<()> {
        put!(self, indent, "{keyword}");
        if !name.is_empty() {
            put!(self, 1, "{}", printable(name));
        }
        self.annotations(indent, annotations)?;
        put!(self, 0, "\n{:indent$}{{\n", "");
        Ok(())
    }

    fn buffer(&mut self, buffer: &Buffer) -> Result<()> {
        let keyword = format!(
            "{}buffer{}",
            if buffer.is_texture { 't' } else { 'c' },
            if buffer.is_single { " single" } else { "" }
        );
        let register =
            buffer.register.map(|number| format!(" : register(b{number})")).unwrap_or_default();
        self.open(0, &keyword, &format!("{}{register}", buffer.name), &buffer.annotations)?;
        for variable in &buffer.variables {
            self.variable(4, variable, ";")?;
            let column = self.out.len() - self.out.rfind('\n').map_or(0, |end| end + 1);
            put!(
                self,
                COMMENT_COLUMN.saturating_sub(column),
                "// Offset: {:4}, size: {:4}\n",
                variable.offset,
                variable.ty.size
            );
        }
        put!(self, 0, "}}\n\n");
        Ok(())
    }

    /// A struct of `fx_2_0` has no name, so its members are shown.
    fn ty(&mut self, ty: &Type) {
        put!(self, 0, "{:7}", printable(&ty.name));
        if self.version == Version::V2_0
            && let Kind::Struct(members, ..) = &ty.kind
        {
            put!(self, 0, "{{ ");
            for Member { name, semantic: meaning, ty, .. } in members {
                self.ty(ty);
                put!(self, 1, "{}{}; ", declarator(name, ty), semantic(meaning));
            }
            put!(self, 0, "}}");
        }
    }

    fn variable(&mut self, indent: usize, variable: &Variable, end: &str) -> Result<()> {
        let Variable { name, ty, offset, .. } = variable;
        let says_shared = variable.is_shared && self.version == Version::V2_0;
        put!(self, indent, "{}", if says_shared { "shared " } else { "" });
        self.ty(ty);
        put!(self, 1, "{}{}", declarator(name, ty), semantic(&variable.semantic));
        if variable.is_placed {
            let register = offset / 16;
            let lane = ['x', 'y', 'z', 'w'][*offset as usize / 4 % 4];
            put!(self, 1, ": packoffset(c{register}.{lane})");
        }
        self.annotations(indent, &variable.annotations)?;
        self.initializer(indent, variable)?;
        put!(self, 0, "{end}");
        Ok(())
    }

    fn initializer(&mut self, indent: usize, variable: &Variable) -> Result<()> {
        match &variable.value {
            Value::None => Ok(()),
            Value::Blocks(blocks) => self.elements(indent, blocks, |printer, indent, states| {
                put!(printer, indent, "{{\n");
                printer.states(indent + 4, states, false)?;
                put!(printer, indent, "}}");
                Ok(())
            }),
            Value::Shaders(shaders) => {
                put!(self, 1, "= ");
                self.elements(indent, shaders, |printer, _, shader| {
                    put!(printer, indent + 4, "");
                    printer.shader(indent + 4, shader)
                })
            }
            _ => {
                put!(self, 1, "= {}", value(variable));
                Ok(())
            }
        }
    }

    /// Prints items on lines of their own, in braces if they are an array's.
    fn elements<T>(
        &mut self,
        indent: usize,
        items: &[T],
        print: impl Fn(&mut Self, usize, &T) -> Result<()>,
    ) -> Result<()> {
        put!(self, 0, "\n");
        if let [item] = items {
            return print(self, indent, item);
        }
        put!(self, indent, "{{\n");
        for (position, item) in items.iter().enumerate() {
            print(self, indent + 4, item)?;
            put!(self, 0, "{}\n", if position + 1 < items.len() { "," } else { "" });
        }
        put!(self, indent, "}}");
        Ok(())
    }

    fn shader(&mut self, indent: usize, shader: &Shader) -> Result<()> {
        if shader.code.is_empty() {
            put!(self, 0, "NULL");
        } else {
            let listing = shader_listing(&shader.code)
                .map_err(|error| error!(Invalid, "a shader of the effect is damaged: {error}"))?;
            put!(self, 0, "asm {{\n");
            for line in listing.lines() {
                put!(self, indent + 4, "{line}\n");
            }
            put!(self, 2 * indent + 4, "\n{:indent$}}}", "");
        }
        // A shader is always inside something, so its indent is at least 4.
        let mut note = |text: String| put!(self, 0, "\n{:1$}/* {text} */", "", indent - 4);
        let has_streams = shader.streams.len() > 1;
        for (number, stream) in
            shader.streams.iter().enumerate().filter(|(_, stream)| !stream.is_empty())
        {
            let number = if has_streams { format!(" {number}") } else { String::new() };
            note(format!("Stream{number} out decl: \"{}\"", printable(stream)));
        }
        if has_streams {
            note(format!("Stream {} to rasterizer", shader.rasterized_stream));
        }
        for (number, binding) in shader.bindings.iter().enumerate() {
            note(format!("Interface parameter {number} bound to: {}", values::instance(binding)));
        }
        Ok(())
    }

    fn states(&mut self, indent: usize, states: &[Assignment], is_pass: bool) -> Result<()> {
        for state in states {
            put!(self, indent, "{:8} = ", state_name(self.version, state, is_pass));
            match &state.source {
                Source::Shader(shader) => self.shader(indent, shader)?,
                _ => {
                    put!(self, 0, "{}", state_value(self.version, state, &format!("\n{:24}", ""))?)
                }
            }
            put!(self, 0, ";\n");
        }
        Ok(())
    }

    fn technique(&mut self, indent: usize, technique: &Technique) -> Result<()> {
        let keyword = match self.version {
            Version::V2_0 => "technique",
            Version::V4_0 | Version::V4_1 => "technique10",
            Version::V5_0 => "technique11",
        };
        self.open(indent, keyword, &technique.name, &technique.annotations)?;
        for pass in &technique.passes {
            self.open(indent + 4, "pass", &pass.name, &pass.annotations)?;
            self.states(indent + 8, &pass.states, true)?;
            put!(self, indent + 4, "}}\n\n");
        }
        put!(self, indent, "}}\n\n");
        Ok(())
    }
}

pub(crate) fn declarator(name: &str, ty: &Type) -> String {
    if ty.elements <= 1 {
        printable(name).into()
    } else {
        format!("{}[{}]", printable(name), ty.elements)
    }
}

fn semantic(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!(" : {}", printable(name)) }
}
