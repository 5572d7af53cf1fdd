//! The shaders that an effect's passes use.

use crate::states::State;
use crate::{Effect, Pass, Shader, Source, Value, Version};
use dxshift_interface::{Result, ensure};
use foldhash::{HashMap, HashSet};

/// Each use of an array counts all its elements.
const MOST_SHADERS: usize = 1 << 16;
/// The characters of one part of a shader's name.
const LABEL_LENGTH: usize = 64;

/// A shader of an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedShader<'a> {
    /// `TECHNIQUE.PASS.vs`, after any group, with positions for missing names. Where a parameter
    /// picks the shader from an array, each element has its number after that. A shader that no
    /// pass uses has its variable's name.
    pub name: String,
    /// The shader.
    pub shader: &'a Shader,
}

#[derive(Default)]
struct Names<'a> {
    all: Vec<NamedShader<'a>>,
    /// How often each name was asked for, in lower case as file systems compare it.
    taken: HashMap<String, u32>,
    /// The shaders of each variable, and the variables that a pass has named.
    variables: HashMap<&'a str, &'a [Shader]>,
    used: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    fn add(&mut self, name: &str, shaders: &'a [Shader], is_array: bool) -> Result<()> {
        for (element, shader) in
            shaders.iter().enumerate().filter(|(_, shader)| !shader.code.is_empty())
        {
            let name = if is_array { format!("{name}.{element}") } else { name.into() };
            let earlier = self.taken.entry(name.to_lowercase()).or_insert(0);
            self.all.push(NamedShader {
                name: if *earlier == 0 { name } else { format!("{name}-{earlier}") },
                shader,
            });
            *earlier += 1;
        }
        ensure!(
            self.all.len() <= MOST_SHADERS,
            Limit,
            "the passes use more than {MOST_SHADERS} shaders"
        );
        Ok(())
    }

    /// Adds each shader that a state's value can be.
    fn add_source(&mut self, name: &str, source: &'a Source) -> Result<()> {
        let (variable, element) = match source {
            Source::Shader(shader) => return self.add(name, std::slice::from_ref(shader), false),
            Source::Variable(path) => {
                match path.strip_suffix(']').and_then(|path| path.split_once('[')) {
                    Some((array, index)) => (array, index.parse().ok()),
                    None => (path.as_str(), Some(0)),
                }
            }
            Source::Element(array, index) => (array.as_str(), Some(*index as usize)),
            Source::ElementAt(array, _) | Source::ComputedElement(array, _) => {
                (array.as_str(), None)
            }
            Source::Numbers(_) | Source::Computed(_) => return Ok(()),
        };
        self.used.insert(variable);
        let shaders = self.variables.get(variable).copied().unwrap_or_default();
        match element {
            Some(at) => self.add(name, shaders.get(at..=at).unwrap_or_default(), false),
            None => self.add(name, shaders, true),
        }
    }

    fn add_pass(&mut self, version: Version, name: &str, pass: &'a Pass) -> Result<()> {
        for assignment in &pass.states {
            let Some(object) = State::shader_set_by(version, assignment) else { continue };
            // `PixelShader` gives `ps`.
            let letter = object.name()[..1].to_lowercase();
            self.add_source(&format!("{name}.{letter}s"), &assignment.source)?;
        }
        Ok(())
    }
}

fn label(name: &str, position: usize) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || character == '_';
    if name.is_empty() {
        position.to_string()
    } else {
        name.chars().take(LABEL_LENGTH).map(|it| if is_plain(it) { it } else { '_' }).collect()
    }
}

impl Effect {
    /// The shaders of each pass, and then those that no pass uses. Each has a name of its own,
    /// which suits a file.
    pub fn shaders(&self) -> Result<Vec<NamedShader<'_>>> {
        let arrays = self.variables.iter().filter_map(|variable| match &variable.value {
            Value::Shaders(shaders) => Some((variable, &shaders[..])),
            _ => None,
        });
        let variables =
            arrays.clone().map(|(variable, shaders)| (variable.name.as_str(), shaders)).collect();
        let mut names = Names { variables, ..Names::default() };
        for group in &self.groups {
            let prefix =
                if group.name.is_empty() { String::new() } else { label(&group.name, 0) + "." };
            for (position, technique) in group.techniques.iter().enumerate() {
                let technique_name = label(&technique.name, position);
                for (position, pass) in technique.passes.iter().enumerate() {
                    let name = format!("{prefix}{technique_name}.{}", label(&pass.name, position));
                    names.add_pass(self.version, &name, pass)?;
                }
            }
        }
        for (position, (variable, shaders)) in arrays.enumerate() {
            if !names.used.contains(variable.name.as_str()) {
                names.add(&label(&variable.name, position), shaders, variable.ty.elements > 0)?;
            }
        }
        Ok(names.all)
    }
}
