//! Qualifiers such as `fail(sm<4)` and `if(sm>=6)`.

use super::words::Words;
use anyhow::{Context, Result, bail};
use dxshift::Model;

/// The models that the format knows, in order.
pub(super) const MODELS: [Model; 10] = [
    Model::new(2, 0),
    Model::new(3, 0),
    Model::new(4, 0),
    Model::new(4, 1),
    Model::new(5, 0),
    Model::new(5, 1),
    Model::new(6, 0),
    Model::new(6, 2),
    Model::new(6, 6),
    Model::new(6, 8),
];
const NAMES: [&str; 9] = [
    "d3dbc-asm",
    "fail",
    "notimpl",
    "if",
    "todo",
    "bug",
    "d3dbc-hex",
    "dxbc-tpf-hex",
    "dxbc-dxil-hex",
];
/// None of these is ever set, which is the strictest reading of a file.
const TAGS: [&str; 10] = [
    "vulkan",
    "d3d12",
    "opengl",
    "glsl",
    "msl",
    "warp",
    "llvmpipe",
    "mvk",
    "mvk<1.2.11",
    "mesa<23.3",
];

pub(super) fn model(text: &str) -> Result<Model> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    Ok(Model::new(major.parse()?, minor.parse()?))
}

/// Each qualifier with the models for which its condition holds.
pub(super) struct Qualifiers(Vec<(&'static str, Vec<Model>)>);

fn holds(condition: &str, current: Model) -> Result<bool> {
    let term = |term: &str| match (term.strip_prefix("sm>="), term.strip_prefix("sm<")) {
        (Some(bound), _) => Ok(current >= model(bound)?),
        (_, Some(bound)) => Ok(current < model(bound)?),
        _ if TAGS.contains(&term.trim_start_matches('!')) => Ok(term.starts_with('!')),
        _ => bail!("the tag {term:?} is unknown"),
    };
    // Each term is read, so that an unknown tag is an error wherever it stands.
    let group = |group: &str| {
        group.split('&').try_fold(true, |all, text| anyhow::Ok(all & term(text.trim())?))
    };
    condition.split('|').try_fold(false, |any, text| Ok(any | group(text)?))
}

impl Qualifiers {
    pub fn parse(words: &mut Words) -> Result<Self> {
        let mut found = Vec::new();
        while let Ok(name) = words.one_of(&NAMES.map(|name| (name, name))) {
            let mut models = MODELS.to_vec();
            if let Some(rest) = words.0.strip_prefix('(') {
                let (condition, rest) = rest.split_once(')').context("a condition does not end")?;
                models.clear();
                for model in MODELS {
                    if holds(condition, model)? {
                        models.push(model);
                    }
                }
                words.0 = rest;
            }
            found.push((name, models));
        }
        Ok(Self(found))
    }

    /// Whether Microsoft's compiler rejects the shader.
    pub fn rejects(&self, model: Model) -> bool {
        self.0
            .iter()
            .any(|(name, models)| matches!(*name, "fail" | "notimpl") && models.contains(&model))
    }

    /// Whether the command runs.
    pub fn allows(&self, model: Model) -> bool {
        self.0.iter().all(|(name, models)| *name != "if" || models.contains(&model))
    }

    pub fn is_assembly(&self) -> bool {
        self.0.iter().any(|(name, _)| name.ends_with("-asm"))
    }

    pub fn is_hex(&self) -> bool {
        self.0.iter().any(|(name, _)| name.ends_with("-hex"))
    }
}
