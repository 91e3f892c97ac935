//! `team init`.

use anyhow::Result;
use clap::Args;
use pawtrail_engine::Initialised;
use pawtrail_engine::server::Setup;
use serde_json::json;

use crate::commands::Context;
use crate::output::{ACCENT, DIM, Format};

#[derive(Args)]
pub struct Init {
    /// Such as postgres://USER@HOST/DATABASE [default: PAWTRAIL_TEAM_URL, the config, or PGHOST and the like]
    url: Option<String>,
    /// Let these database roles push, and read their own calls
    #[arg(long = "member", value_name = "ROLE,…", value_delimiter = ',')]
    members: Vec<String>,
    /// Let these database roles read everyone's calls
    #[arg(long = "viewer", value_name = "ROLE,…", value_delimiter = ',')]
    viewers: Vec<String>,
}

pub fn run(context: &mut Context, arguments: Init) -> Result<()> {
    let [members, viewers] = [arguments.members, arguments.viewers].map(|roles| {
        roles.iter().map(|role| role.trim().to_owned()).filter(|role| !role.is_empty()).collect::<Vec<_>>()
    });
    let Initialised { address, setup, is_changed, saved_in } =
        context.engine.team_init(arguments.url.as_deref(), &members, &viewers)?;
    let Setup { role, member_role, viewer_role, may_push, may_read, sees_everyone, .. } = setup;
    let saved_in = saved_in.map(|path| context.engine.short_path(&path.to_string_lossy()));
    if context.out.format == Format::Json {
        return Ok(context.out.json(&json!({
            "server": address.to_string(), "changed": is_changed, "role": role, "memberRole": member_role,
            "viewerRole": viewer_role, "mayPush": may_push, "seesEveryone": sees_everyone, "savedIn": saved_in,
        }))?);
    }
    let state = if is_changed { "is now set up" } else { "is up to date" };
    let rights = match (may_push, sees_everyone) {
        (true, true) => "may push, and read everyone's calls",
        (true, false) => "may push, and read your own calls",
        (false, true) => "may read everyone's calls",
        (false, false) => "may neither push nor read until the database's owner allows it",
    };
    let mut lines = vec![format!("{address} {state}. As `{role}` you {rights}.")];
    lines.extend((!members.is_empty()).then(|| format!("May push: {}.", members.join(", "))));
    lines.extend((!viewers.is_empty()).then(|| format!("May read everyone's calls: {}.", viewers.join(", "))));
    lines.extend(saved_in.iter().map(|path| format!("The address is kept in {path}.")));
    if saved_in.is_some() && address.has_typed_password() {
        lines.push("Its password is not: put it in ~/.pgpass or PGPASSWORD.".into());
    }
    lines.iter().try_for_each(|line| context.out.note(anstyle::Style::new(), line))?;
    if is_changed && members.is_empty() {
        context.out.note(DIM, "To let others in, give each a role of their own:")?;
        context.out.aside(ACCENT, "  createuser --pwprompt ada")?;
        context.out.aside(ACCENT, "  pawtrail team init --member ada --viewer ada")?;
    }
    if may_read {
        context.out.note(DIM, "Next:")?;
        may_push.then(|| context.out.aside(ACCENT, "  pawtrail team push")).transpose()?;
        context.out.aside(ACCENT, "  pawtrail report --team --by user,machine")?;
    }
    Ok(())
}
