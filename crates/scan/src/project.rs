//! Finds the repository that a working directory belongs to, so that worktrees and subfolders are one project.

use std::fs;

use pawtrail_agents::Host;

const SEPARATORS: [char; 2] = ['/', '\\'];
/// A `.git` file holds one path.
const LONGEST_POINTER: u64 = 64 << 10;

/// Both paths are as the agent's store names them. A folder that is in no repository is its own project.
pub fn repository_of(cwd: &str, host: &Host) -> String {
    let mut folder = Some(cwd.trim_end_matches(SEPARATORS));
    while let Some(named) = folder.filter(|named| !named.is_empty()) {
        // A home that is itself a repository, of dotfiles, must not swallow every project in it.
        let Some(here) = host.locate(named).filter(|here| *here != host.home) else { break };
        let marker = here.join(".git");
        match fs::metadata(&marker) {
            Ok(metadata) if metadata.is_dir() => return named.to_owned(),
            Ok(metadata) if metadata.is_file() && metadata.len() <= LONGEST_POINTER => {
                let pointer = fs::read_to_string(marker).unwrap_or_default();
                return main_worktree(named, &pointer).unwrap_or_else(|| named.to_owned());
            }
            _ => folder = parent(named),
        }
    }
    // Claude Code's own worktrees are soon deleted, and their path says enough.
    let own_worktree = ["/.claude/worktrees/", "\\.claude\\worktrees\\"].iter().find_map(|mark| cwd.split_once(mark));
    own_worktree.map_or(cwd, |(repository, _)| repository).to_owned()
}

fn parent(path: &str) -> Option<&str> {
    path.rsplit_once(SEPARATORS).map(|(parent, _)| parent)
}

/// A worktree's `.git` file says `gitdir: REPOSITORY/.git/worktrees/NAME`. A submodule's does not.
fn main_worktree(worktree: &str, pointer: &str) -> Option<String> {
    let git_folder = pointer.trim().strip_prefix("gitdir: ")?.rsplit_once("/worktrees/")?.0;
    let (mut base, mut rest) = (worktree, git_folder);
    while let Some(further) = rest.strip_prefix("../") {
        (base, rest) = (parent(base)?, further);
    }
    let git_folder = if rest == git_folder { rest.to_owned() } else { format!("{base}/{rest}") };
    let repository = git_folder.strip_suffix("/.git").or(git_folder.strip_suffix("/.bare")).unwrap_or(&git_folder);
    // Git writes forward slashes on Windows too.
    Some(if worktree.contains('\\') { repository.replace('/', "\\") } else { repository.to_owned() })
}

#[cfg(test)]
mod tests {
    use pawtrail_agents::Platform;

    use super::*;

    #[test]
    fn worktrees_and_subfolders_belong_to_their_repository() {
        let home = tempfile::tempdir().unwrap();
        for folder in [".git", "shop/.git", "fix", "near", "shop/vendored", "windows"] {
            fs::create_dir_all(home.path().join(folder)).unwrap();
        }
        for (folder, target) in [
            ("fix", "/home/ada/shop/.git/worktrees/fix"),
            ("near", "../shop/.git/worktrees/near"),
            ("shop/vendored", "../.git/modules/vendored"),
            ("windows", "C:/Users/ada/shop/.git/worktrees/windows"),
        ] {
            fs::write(home.path().join(folder).join(".git"), format!("gitdir: {target}\n")).unwrap();
        }
        let host = Host::foreign(home.path().into(), Platform::Linux);
        for (cwd, project) in [
            ("/home/ada/shop/src/deleted", "/home/ada/shop"),
            ("/home/ada/fix/src", "/home/ada/shop"),
            ("/home/ada/near", "/home/ada/shop"),
            ("/home/ada/shop/vendored", "/home/ada/shop/vendored"),
            ("/home/ada/notes", "/home/ada/notes"),
            ("/srv/gone/.claude/worktrees/owl", "/srv/gone"),
            (r"C:\Users\ada\windows", r"C:\Users\ada\shop"),
        ] {
            assert_eq!(repository_of(cwd, &host), project);
        }
    }
}
