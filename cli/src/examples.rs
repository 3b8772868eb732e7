//! What ends each subcommand's `--help`.

pub const RUN: &str = "Examples:
  gpureel run job.toml
  gpureel run job.toml --in x=data.npy --out y=result.npy
  gpureel run blur.toml --in photo=in.png --out blurred=out.png --size radius=12
  gpureel run frame.reel --backend cpu --json";

pub const BATCH: &str = "Examples:
  gpureel batch job.toml --in x=huge.npy --out y=result.npy --budget 2GiB
  gpureel batch job.toml --in x=huge.npy --out y=result.npy --halo 1 --resume";

pub const TEST: &str = "Examples:
  gpureel test job.toml
  gpureel test tests --backend cpu,wgpu:llvmpipe --rtol 1e-5
  gpureel test tests/bug --bless";

pub const CHECK: &str = "Examples:
  gpureel check job.toml
  gpureel check captures tests/bug
  gpureel check job.toml --in x=data.npy --non-finite --json";

pub const DIFF: &str = "Examples:
  gpureel diff frame.reel --against cpu --rtol 1e-5
  gpureel diff frame.reel --backend wgpu:0 --against wgpu:1 --perceptual 0.1
  gpureel diff frame.reel --against as-written";

pub const SHRINK: &str = "Examples:
  gpureel shrink frame.reel --against cpu --rtol 1e-5 -o bug.reel
  gpureel shrink frame.reel --non-finite -o bug.toml";

pub const PLAN: &str = "Examples:
  gpureel plan job.toml
  gpureel plan job.toml --size n=1000000 --budget 512MiB --json
  gpureel plan frame.reel --html plan.html";

pub const PROFILE: &str = "Examples:
  gpureel profile job.toml
  gpureel profile frame.reel --runs 100 --slowest 10 --trace trace.json --html plan.html";

pub const PACK: &str = "Examples:
  gpureel pack job.toml -o job.reel";

pub const UNPACK: &str = "Examples:
  gpureel unpack bug.reel -o tests/bug
  gpureel unpack bug.reel -o tests/bug --force";

pub const DEVICES: &str = "Examples:
  gpureel devices
  gpureel run job.toml --device 1";

pub const COMPLETIONS: &str = "Examples:
  gpureel completions bash > ~/.local/share/bash-completion/completions/gpureel
  gpureel completions fish > ~/.config/fish/completions/gpureel.fish
  gpureel completions zsh > ~/.zfunc/_gpureel";

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use crate::Cli;

    #[test]
    fn every_subcommand_has_examples_and_they_parse() {
        for subcommand in Cli::command().get_subcommands_mut() {
            let (name, help) = (subcommand.get_name().to_owned(), subcommand.render_long_help());
            let help = help.to_string();
            let (_, examples) = help.split_once("Examples:\n").expect(&name);
            assert!(examples.starts_with(&format!("  gpureel {name}")), "{examples}");
            for example in examples.lines() {
                let words = example.split_whitespace().take_while(|word| *word != ">");
                if let Err(error) = Cli::command().try_get_matches_from(words) {
                    panic!("{example}\n{error}");
                }
            }
        }
    }
}
