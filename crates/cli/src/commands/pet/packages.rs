//! The pets to choose from.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use pawtrail_engine::EngineError;
use pawtrail_engine::live::{Folder, origin_label};
use pawtrail_pets::{BUILT_IN, Library, Listing};
use serde::Serialize;
use serde_json::json;

use super::target::origins;
use crate::commands::Context;
use crate::output::{self, CAUTION, Cell, Column, Format, Table, text};

/// In place of a pet's id, it takes an agent's own pet away.
const DEFAULT: &str = "default";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(flatten)]
    pet: &'a Listing,
    assigned_to: Vec<&'a str>,
}

fn library(context: &Context, folder: &Folder) -> Library {
    Library::new(folder.root(), &context.engine.codex_home())
}

pub fn list(context: &mut Context, folder: &Folder) -> Result<()> {
    let (pets, assignments) = (library(context, folder).list(), folder.assignments());
    let own = assignments.by_origin.iter().map(|(origin, id)| (origin.as_str(), id.as_str()));
    let chosen = [(DEFAULT, assignments.pet(None).unwrap_or(BUILT_IN))].into_iter().chain(own).collect_vec();
    let missing = chosen.iter().filter(|(_, id)| pets.iter().all(|pet| pet.id != *id));
    let missing =
        missing.map(|(origin, id)| format!("`{id}`, the pet of {origin}, is not installed; {BUILT_IN} stands in"));
    output::warnings(&assignments.problems.iter().cloned().chain(missing).collect_vec());
    let users = |pet: &Listing| chosen.iter().filter(|(_, id)| pet.id == *id).map(|(origin, _)| *origin).collect();
    let rows = pets.iter().map(|pet| Row { pet, assigned_to: users(pet) }).collect_vec();
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({"pets": rows}))?);
    }
    let mut table = Table::new([
        Column::label("Id", "id"),
        Column::name("Name", "name"),
        Column::label("From", "source"),
        Column::name("Used by", "assignedTo"),
        Column::name("About", "description").dispensable(1),
    ]);
    for Row { pet, assigned_to } in &rows {
        let about = pet.description.clone().unwrap_or_default();
        table.row(
            [pet.id.clone(), pet.name.clone(), pet.source.to_string(), assigned_to.join(", "), about].map(Cell::Text),
        );
    }
    context.out.table(table)?;
    let mut problems = pets.iter().filter_map(|pet| Some(format!("{}: {}", pet.id, pet.problem.as_ref()?)));
    Ok(problems.try_for_each(|problem| context.out.note(CAUTION, &problem))?)
}

pub fn install(context: &Context, folder: &Folder, package: &Path, replace: bool) -> Result<String> {
    if !context.engine.is_own_home() {
        return Err(EngineError::wrong_call("pets are installed in your own home, so `install` refuses --home").into());
    }
    let pet = library(context, folder).install(package, replace)?;
    output::warnings(pet.problem.as_slice());
    Ok(format!("Installed {}. To use it: pawtrail pet assign {}", pet.name, text::quoted(&pet.id)))
}

pub fn assign(context: &Context, folder: &Folder, id: &str, agents: &[String]) -> Result<String> {
    let (origins, pet) = (origins(agents, context, folder)?, Some(id).filter(|id| *id != DEFAULT));
    let name = library(context, folder).load(pet.unwrap_or(BUILT_IN))?.name().to_owned();
    if origins.is_empty() {
        folder.assign(None, pet)?;
        return Ok(format!("{name} is the default pet."));
    }
    origins.iter().try_for_each(|origin| folder.assign(Some(origin), pet))?;
    let agents = origins.iter().map(|origin| origin_label(origin)).join(", ");
    Ok(format!("{agents}: {}", if pet.is_some() { &name } else { "the default pet" }))
}
