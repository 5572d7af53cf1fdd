//! The listing of `fxc /dumpbin`, and one in the same manner for `fx_2_0`.

mod values;

pub(crate) use values::{state_name, state_value, value};

use crate::{
    Assignment, Buffer, Effect, Kind, Shader, Source, Technique, Type, Value, Variable, Version,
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
    ($printer:expr, $indent:expr, $($format:tt)*) => { $printer.put($indent, format_args!($($format)*)) };
}

impl Effect {
    /// The parameters and techniques, with the listings of the shaders.
    pub fn listing(&self) -> Result<String> {
        let mut p = Printer {
            version: self.version,
            out: format!("//\n// FX Version: {}\n", self.version),
        };
        if matches!(self.version, Version::V4_0 | Version::V4_1) {
            let is_child = self.buffers.iter().any(|it| it.is_shared)
                || self.variables.iter().any(|it| it.is_shared);
            put!(p, 0, "// Child effect (requires effect pool): {is_child}\n");
        }
        if self.version == Version::V2_0 {
            p.section(0, "parameter", self.variables.iter(), |p, it| p.variable(0, it, ";\n"))?;
        }
        let is_interface = |it: &&Variable| it.ty.kind == Kind::Interface;
        for (is_shared, place) in [(false, "local"), (true, "shared")]
            .into_iter()
            .filter(|_| self.version != Version::V2_0)
        {
            p.section(
                0,
                &format!("{place} buffer"),
                self.buffers.iter().filter(|it| it.is_shared == is_shared),
                Printer::buffer,
            )?;
            let objects =
                self.variables.iter().filter(|it| it.is_shared == is_shared && !is_interface(it));
            p.section(0, &format!("{place} object"), objects, |p, it| p.variable(0, it, ";\n"))?;
        }
        p.section(0, "local interface", self.variables.iter().filter(is_interface), |p, it| {
            p.variable(0, it, ";\n")
        })?;
        if self.version < Version::V5_0 {
            return p
                .section(0, "technique", self.techniques(), |p, it| p.technique(0, it))
                .map(|()| p.out);
        }
        p.section(0, "groups", self.groups.iter(), |p, group| {
            p.open(0, "fxgroup", &group.name, &group.annotations)?;
            p.section(4, "technique", group.techniques.iter(), |p, it| p.technique(4, it))?;
            put!(p, 0, "}}\n\n");
            Ok(())
        })?;
        Ok(p.out)
    }
}

fn shader_listing(code: &[u8]) -> Result<String> {
    if !code.starts_with(dxshift_container::MAGIC) {
        return dxshift_d3d9::listing(Reader::new(code, 0));
    }
    let container = Container::parse(code)?;
    dxshift_dxbc::listing(
        &container,
        dxshift_dxbc::code_part(&container).ok_or_else(|| error!(Invalid, "it has no code"))?,
    )
}

impl Printer {
    fn put(&mut self, indent: usize, text: impl Display) {
        let _ = write!(self.out, "{:indent$}{text}", "");
    }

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
        items.into_iter().try_for_each(|item| print(self, item))?;
        self.out.extend(self.out.ends_with(";\n").then_some('\n'));
        Ok(())
    }

    fn annotations(&mut self, indent: usize, annotations: &[Variable]) -> Result<()> {
        if !annotations.is_empty() {
            put!(self, 0, "\n{:indent$}<\n", "");
            for annotation in annotations {
                put!(
                    self,
                    indent + 4,
                    "{} {}",
                    printable(&annotation.ty.name),
                    declarator(&annotation.name, &annotation.ty)
                );
                self.initializer(indent + 4, annotation)?;
                put!(self, 0, ";\n");
            }
            put!(self, indent, ">");
        }
        Ok(())
    }

    fn open(
        &mut self,
        indent: usize,
        keyword: &str,
        name: &str,
        annotations: &[Variable],
    ) -> Result<()> {
        put!(
            self,
            indent,
            "{keyword}{}{}",
            if name.is_empty() { "" } else { " " },
            printable(name)
        );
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
        let Kind::Struct(members, ..) = &ty.kind else {
            return put!(self, 0, "{:7}", printable(&ty.name));
        };
        put!(self, 0, "{:7}", printable(&ty.name));
        if self.version == Version::V2_0 {
            put!(self, 0, "{{ ");
            for member in members {
                self.ty(&member.ty);
                put!(
                    self,
                    1,
                    "{}{}; ",
                    declarator(&member.name, &member.ty),
                    semantic(&member.semantic)
                );
            }
            put!(self, 0, "}}");
        }
    }

    fn variable(&mut self, indent: usize, it: &Variable, end: &str) -> Result<()> {
        put!(
            self,
            indent,
            "{}",
            if it.is_shared && self.version == Version::V2_0 { "shared " } else { "" }
        );
        self.ty(&it.ty);
        put!(self, 1, "{}{}", declarator(&it.name, &it.ty), semantic(&it.semantic));
        if it.is_placed {
            put!(
                self,
                1,
                ": packoffset(c{}.{})",
                it.offset / 16,
                ['x', 'y', 'z', 'w'][it.offset as usize / 4 % 4]
            );
        }
        self.annotations(indent, &it.annotations)?;
        self.initializer(indent, it)?;
        put!(self, 0, "{end}");
        Ok(())
    }

    fn initializer(&mut self, indent: usize, it: &Variable) -> Result<()> {
        match &it.value {
            Value::None => Ok(()),
            Value::Blocks(blocks) => self.elements(indent, blocks, |p, indent, states| {
                put!(p, indent, "{{\n");
                p.states(indent + 4, states, false)?;
                put!(p, indent, "}}");
                Ok(())
            }),
            Value::Shaders(shaders) => {
                put!(self, 1, "= ");
                self.elements(indent, shaders, |p, _, shader| {
                    put!(p, indent + 4, "");
                    p.shader(indent + 4, shader)
                })
            }
            _ => {
                put!(self, 1, "= {}", value(it));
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
            listing.lines().for_each(|line| put!(self, indent + 4, "{line}\n"));
            put!(self, 2 * indent + 4, "\n{:indent$}}}", "");
        }
        let note = |p: &mut Self, text: String| put!(p, 0, "\n{:1$}/* {text} */", "", indent - 4);
        for (number, stream) in
            shader.streams.iter().enumerate().filter(|(_, stream)| !stream.is_empty())
        {
            let number =
                if shader.streams.len() > 1 { format!(" {number}") } else { String::new() };
            note(self, format!("Stream{number} out decl: \"{}\"", printable(stream)));
        }
        if shader.streams.len() > 1 {
            note(self, format!("Stream {} to rasterizer", shader.rasterized_stream));
        }
        for (number, binding) in shader.bindings.iter().enumerate() {
            note(
                self,
                format!("Interface parameter {number} bound to: {}", values::instance(binding)),
            );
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
