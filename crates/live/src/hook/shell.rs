//! What a shell command is for, judged by the first words of its parts.

use crate::State;

const FILTERS: [&str; 12] = ["head", "tail", "wc", "grep", "egrep", "fgrep", "rg", "sed", "awk", "tee", "sort", "uniq"];
/// The first that any part gives wins.
const PRECEDENCE: [State; 5] = [State::GitOps, State::Testing, State::Verifying, State::Searching, State::Thinking];

pub fn state_of(command: &str) -> State {
    /// Beyond this, a command is the text of a file that it writes.
    const JUDGED_BYTES: usize = 64 << 10;
    let command = &command[..command.floor_char_boundary(JUDGED_BYTES)];
    let words = |part| -> Vec<&str> { str::split_whitespace(part).skip_while(|word| is_assignment(word)).collect() };
    let mut parts: Vec<_> = split(command).into_iter().map(words).filter(|words| !is_noise(words)).collect();
    let is_filter = |words: &Vec<&str>| FILTERS.contains(&words[0]);
    if !parts.iter().all(is_filter) {
        parts.retain(|words| !is_filter(words));
    }
    let states: Vec<_> = parts.iter().filter_map(|words| purpose(words)).collect();
    PRECEDENCE.into_iter().find(|state| states.contains(state)).unwrap_or(State::Implementing)
}

/// At each `&`, `|`, `;` and line end outside quotes and redirections.
fn split(command: &str) -> Vec<&str> {
    let (mut quote, mut previous, mut is_escaped) = (None, ' ', false);
    let is_separator = |letter: char| {
        let follows_redirection = matches!(std::mem::replace(&mut previous, letter), '>' | '<');
        match (letter, quote) {
            _ if std::mem::take(&mut is_escaped) => {}
            ('\\', None | Some('"')) => is_escaped = true,
            ('"' | '\'', None) => quote = Some(letter),
            (_, Some(open)) => quote = Some(open).filter(|open| *open != letter),
            ('&', None) => return !follows_redirection,
            _ => return matches!(letter, '|' | ';' | '\n'),
        }
        false
    };
    command.split(is_separator).collect()
}

fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

fn is_noise(words: &[&str]) -> bool {
    match words {
        [] | ["cd" | "pushd" | "popd" | "true" | "false", ..] => true,
        ["echo", ruler @ ..] => ruler.first().is_none_or(|word| word.chars().all(|mark| "\"'-=*#_~".contains(mark))),
        _ => false,
    }
}

fn purpose(words: &[&str]) -> Option<State> {
    const GIT: &str =
        "add blame checkout cherry-pick commit diff fetch log merge pull push rebase reset show stash status tag";
    Some(match words {
        ["git", action, ..] if GIT.split(' ').any(|known| known == *action) => State::GitOps,
        ["pytest" | "jest" | "vitest", ..]
        | ["python" | "python3", "-m", "pytest", ..]
        | ["cargo", "nextest", ..]
        | ["cargo" | "go" | "swift" | "npm" | "pnpm" | "yarn" | "bun", "test", ..]
        | ["npm" | "pnpm" | "yarn" | "bun", "run", "test", ..] => State::Testing,
        ["xcodebuild", rest @ ..] if rest.contains(&"test") => State::Testing,
        ["xcodebuild", rest @ ..] if rest.contains(&"build") => State::Verifying,
        ["eslint" | "prettier" | "tsc" | "swiftformat" | "ruff" | "mypy", ..]
        | ["cargo", "build" | "check" | "clippy" | "fmt", ..]
        | ["go", "build" | "vet", ..]
        | ["npm" | "pnpm" | "yarn" | "bun", "run", "build" | "lint" | "format" | "typecheck" | "ci", ..] => {
            State::Verifying
        }
        ["grep" | "rg" | "find", ..] => State::Searching,
        ["ls" | "cat" | "head" | "tail" | "wc" | "nl" | "awk" | "jq" | "pgrep", ..] => State::Thinking,
        ["sed", rest @ ..] if !rest.iter().any(|word| word.starts_with("-i") || word.starts_with("--in-place")) => {
            State::Thinking
        }
        _ => return None,
    })
}
