//! `serve`'s socket, and the commands that find it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use rig::process::{Signal, signal};
use rig::{Home, McpClient, Peer};
use serde_json::{Value, json};

use crate::support::*;

fn mode(path: &Path) -> u32 {
    fs::metadata(path).unwrap().permissions().mode() & 0o777
}

#[test]
fn the_socket_is_private_and_goes_with_the_server() {
    let home = Home::new();
    let server = serve(&home, home.server());
    let socket = home.desktop_socket();
    let client = McpClient::connect(&socket);
    assert_eq!([&socket, socket.parent().unwrap(), &home.deskhand()].map(mode), [0o600, 0o700, 0o700]);

    signal(server.pid(), Signal::TERM);
    client.wait_for_eof();
    assert!(server.wait_for_exit().success());
    assert!(!socket.exists());
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_listens_on_tcp() {
    let home = Home::new();
    let server = serve(&home, home.server());
    let process = Path::new("/proc").join(server.pid().to_string());
    let unix_sockets = fs::read_to_string(process.join("net/unix")).unwrap();
    let tcp = ["net/tcp", "net/tcp6"]
        .map(|table| fs::read_to_string(process.join(table)).unwrap_or_default())
        .concat();
    let links =
        fs::read_dir(process.join("fd")).unwrap().filter_map(|fd| fs::read_link(fd.unwrap().path()).ok());
    let inodes: Vec<_> = links
        .filter_map(|link| Some(format!(" {} ", link.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?)))
        .collect();
    assert!(inodes.iter().any(|inode| unix_sockets.contains(inode)));
    assert!(!inodes.iter().any(|inode| tcp.contains(inode)));
}

#[test]
fn a_stale_socket_is_replaced_and_a_live_one_never() {
    let home = Home::new();
    drop(serve(&home, home.server()));
    assert!(home.desktop_socket().exists(), "a killed server leaves its socket");
    let server = serve(&home, home.server());
    fails(home.server().arg("serve"), "already listening");
    assert_eq!(doctor(home.server())["pid"], server.pid());
}

#[test]
fn a_file_that_is_no_socket_is_kept() {
    let home = Home::new();
    let notes = home.write("notes.txt", "mine");
    fails(home.server().arg("serve").env("FAZM_BRIDGE_PIPE", &notes), "is not a socket");
    assert_eq!(lines(&home, "notes.txt"), ["mine"]);
}

#[test]
fn a_path_fits_103_bytes() {
    let home = Home::new();
    let of_length = |length: usize| home.scratch(&"s".repeat(length - home.scratch("").as_os_str().len()));
    fails(home.server().arg("serve").env("FAZM_BRIDGE_PIPE", of_length(104)), "103 bytes");
    let _server = Peer::spawn(home.server().arg("serve").env("FAZM_BRIDGE_PIPE", of_length(103)));
    assert!(!McpClient::connect(&of_length(103)).tools().is_empty());
}

#[test]
fn a_deep_folder_gets_a_short_socket_that_clients_find() {
    let mut home = Home::new();
    home.set_env("DESKHAND_HOME", home.scratch(&"deep".repeat(40)));
    let server = Peer::spawn(home.server().arg("serve").env("DESKHAND_LOG", "debug"));
    let line = server.wait_for_stderr("listening on");
    assert_eq!(doctor(home.server())["pid"], server.pid());
    fs::remove_dir_all(Path::new(line.rsplit(' ').next().unwrap()).parent().unwrap()).unwrap();
}

#[test]
fn stdio_uses_the_running_server_and_ends_with_it() {
    let home = Home::new();
    let server = serve(&home, home.server());
    let client = McpClient::start(&mut home.server());
    assert_has(&client.tool(CHECK, json!({})).ok(), &format!("pid {},", server.pid()));
    drop(server);
    assert!(client.wait_for_exit().success());
}

#[test]
fn a_service_of_another_version_is_named_with_its_cure() {
    let home = Home::new();
    let pipe = home.scratch("old.sock");
    let listener = UnixListener::bind(&pipe).unwrap();
    let host = Peer::spawn(home.server().env("FAZM_BRIDGE_PIPE", &pipe));
    let (_for_the_host, mut for_the_check) = (rig::accept(&listener), rig::accept(&listener));
    let request: Value =
        serde_json::from_str(&BufReader::new(&for_the_check).lines().next().unwrap().unwrap()).unwrap();
    let answer =
        json!({"jsonrpc": "2.0", "id": request["id"], "result": {"serverInfo": {"version": "0.0.1"}}});
    writeln!(for_the_check, "{answer}").unwrap();
    assert_has(&host.wait_for_stderr("version 0.0.1"), "`mcp-server-macos-use service install`");
    assert!(host.frames().is_empty());
}
