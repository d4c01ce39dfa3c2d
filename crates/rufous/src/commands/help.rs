//! Lists the commands in `--help` by what they are for.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

const GROUPS: [(&str, &[&str]); 7] = [
    ("Get started", &["demo", "init", "serve"]),
    ("Run a job", &["queries", "check", "run"]),
    ("Judge the hits", &["unjudged", "judgements", "judge", "clicks", "rescore"]),
    ("Read the results", &["best", "report", "compare", "history", "export", "timings"]),
    ("Run it week after week", &["pipeline", "fresh", "prune"]),
    ("Use a cluster", &["node", "jobs", "pipelines"]),
    ("Other tools", &["score", "annotate", "exec", "engine", "completions"]),
];

/// Returns the command line's definition, with its commands grouped in its help.
pub fn grouped() -> Command {
    let command = super::Command::command();
    let (heading, name) = (*command.get_styles().get_header(), *command.get_styles().get_literal());
    let mut template = String::from("{about-with-newline}\n{usage-heading} {usage}\n");
    for (title, members) in GROUPS {
        template += &format!("\n{heading}{title}:{heading:#}\n");
        for member in members {
            let about = command.find_subcommand(member).and_then(Command::get_about);
            template +=
                &format!("  {name}{member:<12}{name:#} {}\n", about.unwrap_or(&StyledStr::new()));
        }
    }
    template += &format!("\n{heading}Options:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_in_one_group() {
        let command = grouped();
        let mut all = Vec::from_iter(command.get_subcommands().map(Command::get_name));
        let mut listed = GROUPS.map(|(_, members)| members).concat();
        all.sort_unstable();
        listed.sort_unstable();
        assert_eq!(listed, all);
    }
}
