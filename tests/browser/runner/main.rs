//! Serves the checks on loopback, opens them in headless Chromium, and prints what they say.
//!
//! Its arguments are the checks' `.wasm` file, the browser, and any further flags for the browser.

#![allow(clippy::print_stdout, clippy::print_stderr, reason = "it reports to a terminal")]

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitCode};
use std::time::{Duration, Instant};

use tiny_http::{Header, Response, Server};
use wasm_bindgen_cli_support::Bindgen;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// A page that says nothing for this long has hung.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

const FLAGS: [&str; 9] = [
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
];

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("FAILED: {error}")).map_or(ExitCode::FAILURE, |()| {
        println!("every check passed");
        ExitCode::SUCCESS
    })
}

fn run() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [wasm, browser, flags @ ..] = &arguments[..] else {
        return Err("usage: runner WASM BROWSER [FLAG]...".into());
    };
    let folder = tempfile::tempdir()?;
    let site = folder.path();
    Bindgen::new()
        .input_path(wasm)
        .out_name("checks")
        .web(true)?
        .omit_default_module_path(false)
        .generate(site)?;
    fs::write(site.join("page.html"), include_str!("page.html"))?;

    let server = Server::http("127.0.0.1:0")?;
    let log = File::create(site.join("log"))?;
    let mut browser = Command::new(browser)
        .args(FLAGS)
        .args(flags)
        .arg(format!("--user-data-dir={}", site.join("profile").display()))
        .arg(format!("http://{}/page.html", server.server_addr()))
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let outcome = serve(&server, site, &mut browser);
    browser.kill()?;
    browser.wait()?;
    if outcome.is_err() {
        eprintln!("The browser's log:\n{}", String::from_utf8_lossy(&fs::read(site.join("log"))?));
    }
    outcome
}

/// Answers the page until it passes or fails.
fn serve(server: &Server, site: &Path, browser: &mut Child) -> Result<()> {
    let mut last_heard = Instant::now();
    while last_heard.elapsed() < LONGEST_SILENCE {
        if let Some(status) = browser.try_wait()? {
            return Err(format!("the browser ended early, with {status}").into());
        }
        let Some(mut request) = server.recv_timeout(Duration::from_secs(1))? else { continue };
        last_heard = Instant::now();
        let text = std::io::read_to_string(request.as_reader())?;
        let content_type = match request.url() {
            "/pass" => return Ok(()),
            "/fail" => return Err(text.into()),
            "/say" => {
                println!("{text}");
                request.respond(Response::empty(204))?;
                continue;
            }
            "/page.html" => "text/html",
            "/checks.js" => "text/javascript",
            "/checks_bg.wasm" => "application/wasm",
            _ => {
                request.respond(Response::empty(404))?;
                continue;
            }
        };
        let header = Header::from_bytes("Content-Type", content_type).map_err(|()| "bad header")?;
        let file = File::open(site.join(&request.url()[1..]))?;
        request.respond(Response::from_file(file).with_header(header))?;
    }
    Err(format!("the page said nothing for {LONGEST_SILENCE:?}").into())
}
