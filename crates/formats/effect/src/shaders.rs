//! The shaders that an effect's passes use.

use crate::states::{State, Takes};
use crate::{Effect, Shader, Source, Value};
use dxshift_interface::{Result, ensure};
use foldhash::{HashMap, HashSet};

/// Each use of an array counts all its elements.
const MOST_SHADERS: usize = 1 << 16;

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
            "the passes use more than {} shaders",
            MOST_SHADERS
        );
        Ok(())
    }
}

fn label(name: &str, position: usize) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || character == '_';
    if name.is_empty() {
        position.to_string()
    } else {
        name.chars().take(64).map(|it| if is_plain(it) { it } else { '_' }).collect()
    }
}

impl Effect {
    /// The shaders of each pass, and then those that no pass uses. Each has a name of its own,
    /// which suits a file.
    pub fn shaders(&self) -> Result<Vec<NamedShader<'_>>> {
        let arrays = self.variables.iter().filter_map(|it| {
            if let Value::Shaders(shaders) = &it.value { Some((it, &shaders[..])) } else { None }
        });
        let by_name: HashMap<_, _> =
            arrays.clone().map(|(variable, shaders)| (variable.name.as_str(), shaders)).collect();
        let (mut names, mut used) = (Names::default(), HashSet::default());
        let techniques = self
            .groups
            .iter()
            .flat_map(|group| group.techniques.iter().enumerate().map(move |it| (&group.name, it)));
        for (group, (position, technique)) in techniques {
            let technique_name =
                if group.is_empty() { String::new() } else { label(group, 0) + "." }
                    + &label(&technique.name, position);
            let states = technique
                .passes
                .iter()
                .enumerate()
                .flat_map(|pass| pass.1.states.iter().map(move |state| (pass, state)));
            for ((position, pass), assignment) in states {
                let takes = State::all(self.version)
                    .get(assignment.state as usize)
                    .map(|state| state.takes);
                let Some(Takes::Object(object)) =
                    takes.filter(|takes| matches!(takes, Takes::Object(it) if it.is_shader()))
                else {
                    continue;
                };
                let name = format!(
                    "{technique_name}.{}.{}s",
                    label(&pass.name, position),
                    object.name()[..1].to_lowercase()
                );
                let (array, element) = match &assignment.source {
                    Source::Shader(shader) => {
                        names.add(&name, std::slice::from_ref(shader), false)?;
                        continue;
                    }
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
                    Source::Numbers(_) | Source::Computed(_) => continue,
                };
                let shaders = by_name.get(array).copied().unwrap_or_default();
                names.add(
                    &name,
                    element.map_or(shaders, |at| {
                        shaders.get(at..at.saturating_add(1)).unwrap_or_default()
                    }),
                    element.is_none(),
                )?;
                used.insert(array);
            }
        }
        for (position, (variable, shaders)) in
            arrays.enumerate().filter(|(_, (it, _))| !used.contains(it.name.as_str()))
        {
            names.add(&label(&variable.name, position), shaders, variable.ty.elements > 0)?;
        }
        Ok(names.all)
    }
}
