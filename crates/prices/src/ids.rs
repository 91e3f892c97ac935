//! What can be told from the spelling of a model's or a provider's id. All of it is in lower case.

const LOCAL_PROVIDERS: &[&str] =
    &["llama.cpp", "llamacpp", "lm-studio", "lmstudio", "local", "mlx", "ollama", "oss", "vllm"];

/// Each picks a model at run time.
const ROUTERS: &[&str] = &[
    "auto",
    "codex-auto-review",
    "default",
    "haiku",
    "lite",
    "max",
    "openrouter/auto",
    "opus",
    "opusplan",
    "pro",
    "sonnet",
];

/// Agents' names for providers, and the catalogue's.
const PROVIDER_NAMES: &[(&str, &str)] = &[
    ("alibaba", "dashscope"),
    ("amazon-bedrock", "aws"),
    ("azure-openai", "azure"),
    ("bedrock", "aws"),
    ("copilot", "github-copilot"),
    ("fireworks-ai", "fireworks"),
    ("gemini", "google"),
    ("google-vertex", "google"),
    ("google-vertex-anthropic", "google"),
    ("moonshot", "moonshotai"),
    ("togetherai", "together"),
    ("vertex", "google"),
    ("xai", "x-ai"),
];

/// How an id starts, and who makes such models. It only picks the table in which the whole id is then looked up.
const MAKERS: &[(&[&str], &str)] = &[
    (&["claude"], "anthropic"),
    (&["gpt-", "chatgpt-", "codex-", "o1", "o3", "o4"], "openai"),
    (&["gemini"], "google"),
    (&["grok"], "x-ai"),
    (&["deepseek"], "deepseek"),
    (&["kimi", "moonshot"], "moonshotai"),
    (&["glm-"], "zai"),
    (&["minimax"], "minimax"),
    (&["mistral", "codestral", "devstral", "magistral", "ministral"], "mistral"),
    (&["qwen"], "dashscope"),
    (&["command-"], "cohere"),
    (&["muse-"], "meta"),
    (&["composer-"], "cursor"),
];

const BEDROCK_REGIONS: &[&str] = &["us.", "eu.", "jp.", "au.", "apac."];
const REASONING_LABELS: &[&str] = &["-thinking", "-minimal", "-low", "-medium", "-high", "-xhigh"];

pub fn is_local(provider: &str) -> bool {
    LOCAL_PROVIDERS.contains(&provider)
}

pub fn is_router(model: &str) -> bool {
    ROUTERS.contains(&model)
}

pub fn catalogue_name(provider: &str) -> &str {
    PROVIDER_NAMES.iter().find(|(theirs, _)| *theirs == provider).map_or(provider, |(_, ours)| ours)
}

pub fn maker_of(model: &str) -> Option<&'static str> {
    if model.contains("anthropic.claude") {
        return Some("aws");
    }
    // OpenAI does not serve its open-weight models, so whoever did has rates of their own.
    let (_, maker) = MAKERS.iter().find(|(starts, _)| starts.iter().any(|start| model.starts_with(start)))?;
    Some(*maker).filter(|_| !model.starts_with("gpt-oss"))
}

pub fn without_bedrock_region(model: &str) -> Option<&str> {
    BEDROCK_REGIONS.iter().find_map(|region| model.strip_prefix(region))
}

/// The id, and then what is left as each kind of suffix that names no other model is taken off.
pub fn shortenings<'a>(model: &'a str, provider: &str) -> Vec<&'a str> {
    let on_bedrock = provider == "aws";
    let steps: [&dyn Fn(&'a str) -> Option<&'a str>; 4] = [
        &|id| id.strip_suffix("[1m]"),
        &|id| id.strip_suffix("-v1:0").or(id.strip_suffix("-v1")).filter(|_| on_bedrock),
        &without_date,
        &|id| REASONING_LABELS.iter().find_map(|label| id.strip_suffix(label)),
    ];
    let mut ids = vec![model];
    for step in steps {
        ids.extend(step(ids[ids.len() - 1]));
    }
    ids
}

fn without_date(id: &str) -> Option<&str> {
    let fits = |shape: &&str| {
        let (stem, end) = id.split_at_checked(id.len().checked_sub(shape.len())?)?;
        let same = |(found, wanted): (u8, u8)| if wanted == b'#' { found.is_ascii_digit() } else { found == wanted };
        end.bytes().zip(shape.bytes()).all(same).then_some(stem)
    };
    ["-20######", "-20##-##-##", "@20######", "@default"].iter().find_map(fits)
}
