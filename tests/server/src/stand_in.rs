//! Plays `launchctl`, `codesign`, `security`, `lsregister` or `tccutil`, by the name that it is called under,
//! with the races and traps that they are known for. Its state is the files in `$HOME/stand-in`:
//!
//! | File | Meaning |
//! |---|---|
//! | `calls` | every command line, one a line |
//! | `LABEL.pid` | the job is loaded |
//! | `LABEL.leaving` | it has been booted out, and stays listed for this many more calls |
//! | `LABEL.teardown` | it is no longer listed, and this many more bootstraps fail |
//! | `LABEL.disabled` | it cannot be loaded until it is enabled |
//! | `keychain`, `keychain.locked` | the signing identities, one a line; they cannot be used or added to |
//! | `registered`, `registered.broken` | the bundles that Launch Services knows, one a line; it takes no more |

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use rig::process::{self, Signal};
use serde_json::Value;

type Outcome = Result<u8, Box<dyn Error>>;

const SIGNATURE: &str = "Contents/_CodeSignature";

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let line: Vec<String> = env::args().collect();
    let mut words: Vec<&str> = line.iter().map(String::as_str).collect();
    words[0] = words[0].rsplit('/').next().unwrap_or_default();
    append("calls", &words.join(" "))?;
    let code = match words[..] {
        ["launchctl", "bootstrap", _, plist] => bootstrap(&plist::from_file(plist)?),
        ["launchctl", verb, target] => launchctl(verb, target.rsplit('/').next().unwrap_or_default()),
        ["codesign", "--sign", identity, "--force", "--identifier", _, app] => sign(identity, app.as_ref()),
        ["codesign", "--verify", "--strict", app] => Ok(u8::from(!Path::new(app).join(SIGNATURE).exists())),
        ["security", "find-identity", "-p", "codesigning"] => list_identities(),
        ["security", "import", file, "-P", password, "-T", "/usr/bin/codesign"] => import(file, password),
        ["lsregister", "-f", app] => register(app),
        ["tccutil", "reset", ..] => Ok(0),
        _ => fail(64, "unknown usage"),
    };
    Ok(code?.into())
}

fn launchctl(verb: &str, label: &str) -> Outcome {
    match verb {
        "enable" => Ok(fs::remove_file(state(&format!("{label}.disabled"))).map_or(0, |()| 0)),
        "print" if is_listed(label)? => Ok(0),
        "print" => fail(113, "Could not find service"),
        "bootout" if is_listed(label)? => Ok(fs::write(state(&format!("{label}.leaving")), "3").map(|()| 0)?),
        "bootout" => fail(3, "Boot-out failed: 3: No such process"),
        _ => fail(64, "unknown verb"),
    }
}

fn is_listed(label: &str) -> Result<bool, Box<dyn Error>> {
    let (pid_file, leaving) = (state(&format!("{label}.pid")), state(&format!("{label}.leaving")));
    if leaving.exists() && !count_down(&leaving)? {
        let pid = read(&pid_file).parse()?;
        process::signal(pid, Signal::TERM);
        rig::wait_until("the job to exit", || !process::is_alive(pid));
        fs::remove_file(&pid_file)?;
        fs::remove_file(leaving)?;
        fs::write(state(&format!("{label}.teardown")), "2")?;
    }
    Ok(pid_file.exists())
}

fn bootstrap(plist: &Value) -> Outcome {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let label = text(&plist["Label"]);
    let disabled = state(&format!("{label}.disabled")).exists();
    if is_listed(&label)? || disabled || count_down(&state(&format!("{label}.teardown")))? {
        return fail(5, "Bootstrap failed: 5: Input/output error");
    }
    let argv: Vec<_> = plist["ProgramArguments"].as_array().into_iter().flatten().map(text).collect();
    let declared = plist["EnvironmentVariables"].as_object().into_iter().flatten();
    let mut job = Command::new(&argv[0]);
    job.args(&argv[1..]).current_dir("/").env_clear().env("XPC_SERVICE_NAME", &label);
    job.envs(env::vars().filter(|(name, _)| ["HOME", "TMPDIR", "SIMULATED_MAC"].contains(&name.as_str())));
    job.envs(declared.map(|(name, value)| (name, text(value))));
    let log = File::options().create(true).append(true).open(text(&plist["StandardErrorPath"]))?;
    let pid =
        process::in_own_session(job.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log)).spawn()?.id();
    fs::write(state(&format!("{label}.pid")), pid.to_string())?;
    Ok(0)
}

fn sign(identity: &str, app: &Path) -> Outcome {
    let info: Value = plist::from_file(app.join("Contents/Info.plist"))?;
    if !app.join("Contents/MacOS").join(info["CFBundleExecutable"].as_str().unwrap_or("none")).is_file() {
        return fail(1, "bundle format unrecognized, invalid, or unsuitable");
    }
    match read(&state("keychain")).lines().filter(|known| *known == identity).count() {
        _ if identity == "-" => {}
        0 => return fail(1, "no identity found"),
        2.. => return fail(1, "ambiguous"),
        1 if state("keychain.locked").exists() => return fail(1, "errSecInternalComponent"),
        1 => {}
    }
    fs::write(app.join(SIGNATURE), identity)?;
    Ok(0)
}

fn register(app: &str) -> Outcome {
    if state("registered.broken").exists() || !Path::new(app).join(SIGNATURE).exists() {
        return fail(1, "failed to scan: -10811");
    }
    append("registered", app)
}

fn list_identities() -> Outcome {
    for identity in read(&state("keychain")).lines() {
        println!("  1) 0123 \"{identity}\" (CSSMERR_TP_NOT_TRUSTED)");
    }
    Ok(0)
}

/// Has the real `openssl` open the file, and takes only the ciphers that macOS knows.
fn import(file: &str, password: &str) -> Outcome {
    if state("keychain.locked").exists() {
        return fail(1, "User interaction is not allowed.");
    }
    let mut openssl = Command::new("openssl");
    let opened = openssl
        .args(["pkcs12", "-info", "-nodes", "-in", file, "-passin", &format!("pass:{password}")])
        .output()?;
    let (content, ciphers) = (String::from_utf8(opened.stdout)?, String::from_utf8(opened.stderr)?);
    let name = content.lines().find_map(|line| line.strip_prefix("subject=")?.rsplit('=').next());
    match name {
        Some(name) if content.contains("PRIVATE KEY") && !ciphers.contains("PBES2") => {
            append("keychain", name.trim())
        }
        _ => fail(1, "MAC verification failed during PKCS12 import (wrong password?)"),
    }
}

/// Whether the number in the file was still above zero.
fn count_down(file: &Path) -> std::io::Result<bool> {
    match read(file).parse::<u32>() {
        Ok(left @ 1..) => fs::write(file, (left - 1).to_string()).map(|()| true),
        _ => Ok(false),
    }
}

fn fail(code: u8, message: &str) -> Outcome {
    eprintln!("{message}");
    Ok(code)
}

fn state(name: &str) -> PathBuf {
    env::home_dir().unwrap_or_default().join("stand-in").join(name)
}

fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_default()
}

fn append(name: &str, line: &str) -> Outcome {
    File::options().create(true).append(true).open(state(name))?.write_all(format!("{line}\n").as_bytes())?;
    Ok(0)
}
