//! The `snug` binary: `serve` wires the parts together, and the other verbs call the REST API.

mod api;
mod config_file;
mod ignored;
mod import;
mod input;
mod json;
mod migrate;
mod output;
mod pair;
mod price_list;
mod serve;
mod threads;
mod tiers;
mod token;
mod typed;
mod verbs;
mod yaml;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::api::Api;
use crate::output::Output;
use crate::verbs::{Session, WrongCall};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXAMPLES: &str = "\
Examples:
  snug serve
  export SNUG_API_TOKEN=$(snug token --sub me --admin)
  snug throttle create-plan --id api --max 10 --window 60
  snug throttle check --plan api --subject user:42

Exit status: 0 for an answer, a soft denial or an over-budget event included;
1 for an error, a 429 or an invalid event; 2 for a wrong call.";

/// Rate limits and usage budgets for people who run APIs
#[derive(Parser)]
#[command(name = "snug", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How to print answers [default: a table on a terminal, else JSON]
    #[arg(long, short, global = true, help_heading = "Global options")]
    output: Option<output::Format>,
    /// The gateway to call
    #[arg(long, env = "SNUG_API_URL", default_value = api::DEFAULT_URL, global = true, help_heading = "Global options")]
    api_url: String,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Migrate(migrate::Migrate),
    Token(token::Token),
    /// Show whose your token is, and what it may do
    #[command(after_help = "Example:\n  snug whoami")]
    Whoami,
    /// Make and revoke API keys (needs keys:admin)
    #[command(subcommand)]
    Key(verbs::key::Verb),
    /// Define rate-limit plans, and check subjects against them
    #[command(subcommand)]
    Throttle(Box<verbs::throttle::Verb>),
    /// See and set the platform's own limits on requests
    #[command(subcommand)]
    RateLimit(verbs::rate_limit::Verb),
    /// Record usage, hold it to budgets, and bill for it
    #[command(subcommand)]
    Meter(Box<verbs::meter::Verb>),
    Admit(Box<verbs::admission::Admit>),
    Settle(verbs::admission::Settle),
    Audit(verbs::audit::Audit),
    /// Print the plans, tiers, rules, metrics, prices, packages and sender that your token may manage, as YAML
    #[command(after_help = "Example:\n  snug export > snug.yaml")]
    Export,
    Apply(config_file::Apply),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(snug completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    snug_base::tls::init();
    match run(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {}", output::printable(&format!("{error:#}")));
            ExitCode::from(if error.is::<WrongCall>() { 2 } else { 1 })
        }
    }
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let session = || anyhow::Ok(Session { api: Api::new(&cli.api_url)?, output: Output::new(cli.output) });
    match cli.command {
        Command::Serve(serve) => serve.run(),
        Command::Migrate(migrate) => migrate.run(),
        Command::Token(token) => token.run(),
        Command::Whoami => session().and_then(|session| session.show(session.api.get("/api/v1/caller"))),
        Command::Key(verb) => verb.run(&session()?),
        Command::Throttle(verb) => verb.run(&session()?),
        Command::RateLimit(verb) => verb.run(&session()?),
        Command::Meter(verb) => verb.run(&session()?),
        Command::Admit(admit) => admit.run(&session()?),
        Command::Settle(settle) => settle.run(&session()?),
        Command::Audit(audit) => audit.run(&session()?),
        Command::Export => config_file::export(&session()?.api),
        Command::Apply(apply) => apply.run(&session()?.api),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "snug", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

#[test]
fn the_command_line_is_consistent() {
    Cli::command().debug_assert();
}
