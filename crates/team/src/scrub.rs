//! Decides what may leave a machine. Every type is taken apart by name, so that a new field cannot slip through.

use pawtrail_model::{Batch, Key, Modifiers, Name, Origin};

/// Usage and nothing else. `project_name` gives the name of a working directory's repository.
pub fn scrubbed(batch: Batch, project_name: impl Fn(&str) -> Name) -> Batch {
    let Batch { origins, calls, totals, claims, quotas: _, sightings: _ } = batch;
    let scrub = |origin: Origin| {
        let Origin {
            session,
            subagent,
            model,
            provider,
            cwd,
            branch: _,
            modifiers,
            grain,
            merge,
            precedence,
            rank,
            doubt,
        } = origin;
        let Modifiers { speed, service_tier, region } = modifiers;
        let [model, provider, speed, service_tier, region] =
            [model, provider, speed, service_tier, region].map(|name| name.map(without_place));
        Origin {
            session: opaque(session),
            subagent: subagent.map(opaque),
            model,
            provider,
            cwd: cwd.map(|cwd| storable(&project_name(&cwd))),
            branch: None,
            modifiers: Modifiers { speed, service_tier, region },
            grain,
            merge,
            precedence,
            rank,
            doubt,
        }
    };
    Batch { origins: origins.into_iter().map(scrub).collect(), calls, totals, claims, ..Batch::default() }
}

/// Some agents build an id from a folder, a title or a chat's address. So an id stays only if it is made of numbers,
/// with one word at most and one random part, as in `ses_4f1cQx` or `agent-a3f9`. Any other goes as a hash.
pub fn opaque(id: Name) -> Name {
    let is_number = |part: &&str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_word = |part: &&str| part.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_random = |part: &&str| !is_word(part) && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let mut parts = id.split(['-', '_']).peekable();
    // A word alone may be a title.
    let has_prefix = id.contains(['-', '_']) && parts.next_if(is_word).is_some();
    let others: Vec<_> = parts.filter(|part| !is_number(part)).collect();
    let is_opaque = others.len() <= 1 && others.iter().all(is_random) && !(has_prefix && id.starts_with(['-', '_']));
    if is_opaque { id } else { Key::of("session", &id).to_string().into() }
}

/// A local model can be named by its file, and a provider by its URL. `vendor/model` is neither.
pub fn without_place(name: Name) -> Name {
    if let Some((_, rest)) = name.split_once("://") {
        let server = rest.split(['/', '?']).next().unwrap_or_default();
        return format!("…/{}", storable(server.rsplit('@').next().unwrap_or_default())).into();
    }
    let is_path =
        name.starts_with(['/', '~', '.']) || name.contains('\\') || name.contains(":/") || name.contains("//");
    let lower = name.to_lowercase();
    let is_file =
        [".gguf", ".ggml", ".safetensors", ".bin", ".onnx", ".llamafile"].iter().any(|end| lower.ends_with(end));
    let has_home = lower.split('/').rev().skip(1).any(|folder| ["home", "users", "root", ".."].contains(&folder));
    match is_path || has_home || is_file && name.contains('/') {
        true => format!("…/{}", storable(name.rsplit(['/', '\\']).next().unwrap_or_default())).into(),
        false => storable(&name),
    }
}

/// PostgreSQL's text cannot hold a zero byte.
fn storable(text: &str) -> Name {
    text.replace('\0', "\u{fffd}").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_that_say_nothing_stay() {
        for id in
            ["0198c2f4-7b1e-7c52-a0d3-5e1f2a9b8c47", "ses_4f1cQx9", "agent-a3f9", "T-1", "20260301_100000", "s1", ""]
        {
            assert_eq!(opaque(id.into()), id);
        }
        for id in
            ["/home/ada/shop", "-home-ada-shop", "-srv1", "C--Users-ada", "fix-login", "Layoffs", "a b", "tg:+1555"]
        {
            assert!(u128::from_str_radix(&opaque(id.into()), 16).is_ok(), "{id}");
        }
    }

    #[test]
    fn a_name_loses_its_folders_and_its_login() {
        for (name, left) in [
            ("anthropic/claude-opus-4.5", "anthropic/claude-opus-4.5"),
            ("/home/ada/models/qwen.gguf", "…/qwen.gguf"),
            (r"C:\Users\ada\qwen.gguf", "…/qwen.gguf"),
            ("models/ada/qwen.GGUF", "…/qwen.GGUF"),
            ("mnt/home/ada/qwen", "…/qwen"),
            ("accounts/fireworks/models/kimi", "accounts/fireworks/models/kimi"),
            ("ollama//home/ada/qwen", "…/qwen"),
            ("https://ada:key@gateway.example/v1?key=1", "…/gateway.example"),
        ] {
            assert_eq!(without_place(name.into()), left);
        }
    }
}
