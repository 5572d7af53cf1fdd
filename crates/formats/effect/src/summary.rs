//! An effect as a tree of text, for people and for JSON.

use crate::listing::{declarator, state_name, state_value, value};
use crate::{Assignment, Effect, Technique, Value, Variable, Version};
use dxshift_interface::Result;
use serde::{Deserialize, Serialize};

/// The parameters, techniques and states of an effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Its profile.
    pub version: Version,
    /// The parameters. The children of a state object are its states.
    pub parameters: Vec<SummaryItem>,
    /// The techniques, as `GROUP|NAME` where they are in a group. Their children are passes, and
    /// theirs are states.
    pub techniques: Vec<SummaryItem>,
}

/// A parameter, annotation, technique, pass or state.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SummaryItem {
    /// Its name, with an array's length or a state's index.
    pub name: String,
    /// The type of a parameter or annotation.
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub ty: String,
    /// A parameter's semantic.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub semantic: String,
    /// Its value as the listing shows it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    /// Its annotations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Self>,
    /// What it holds.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Self>,
}

impl Effect {
    /// What `inspect` shows.
    pub fn summary(&self) -> Result<Summary> {
        let mut techniques = Vec::new();
        for group in &self.groups {
            for technique in &group.techniques {
                techniques.push(self.technique(&group.name, technique)?);
            }
        }
        Ok(Summary {
            version: self.version,
            parameters: self.parameters().map(|it| self.variable(it)).collect::<Result<_>>()?,
            techniques,
        })
    }

    fn technique(&self, group: &str, technique: &Technique) -> Result<SummaryItem> {
        let mut passes = Vec::new();
        for pass in &technique.passes {
            let states = self.states(&pass.states, true)?;
            passes.push(self.item(pass.name.to_string(), &pass.annotations, states)?);
        }
        let name = &technique.name;
        let name = if group.is_empty() { name.to_string() } else { format!("{group}|{name}") };
        self.item(name, &technique.annotations, passes)
    }

    fn item(
        &self,
        name: String,
        annotations: &[Variable],
        children: Vec<SummaryItem>,
    ) -> Result<SummaryItem> {
        let annotations = annotations
            .iter()
            .map(|annotation| self.variable(annotation))
            .collect::<Result<_>>()?;
        Ok(SummaryItem { name, annotations, children, ..SummaryItem::default() })
    }

    fn variable(&self, variable: &Variable) -> Result<SummaryItem> {
        let Variable { name, ty, semantic, annotations, .. } = variable;
        let element = |(index, states): (usize, &Vec<_>)| {
            self.item(format!("[{index}]"), &[], self.states(states, false)?)
        };
        let children = match &variable.value {
            Value::Blocks(blocks) if ty.elements > 0 => {
                blocks.iter().enumerate().map(element).collect::<Result<_>>()?
            }
            Value::Blocks(blocks) => self.states(&blocks.concat(), false)?,
            _ => Vec::new(),
        };
        let item = self.item(declarator(name, ty), annotations, children)?;
        Ok(SummaryItem {
            ty: ty.name.to_string(),
            semantic: semantic.to_string(),
            value: value(variable),
            ..item
        })
    }

    fn states(&self, states: &[Assignment], is_pass: bool) -> Result<Vec<SummaryItem>> {
        let item = |state| {
            Ok(SummaryItem {
                name: state_name(self.version, state, is_pass),
                value: state_value(self.version, state, "; ")?,
                ..Default::default()
            })
        };
        states.iter().map(item).collect()
    }
}
