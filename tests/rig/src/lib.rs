//! What whole-program tests need. It depends on no product crate, and meets the programs as users do.
//!
//! | To get | Use |
//! |---|---|
//! | A throw-away user, and commands that run as that user | [`Home`] |
//! | The same on a private X11 desktop, with real apps | [`Desktop`], [`App`] |
//! | An ACP host, an MCP client, any JSON-lines peer | [`Host`], [`McpClient`], [`Peer`] |
//! | An ACP agent that plays the script in its prompt | [`Agent`], [`Step`], [`Tool`] |
//! | An MCP server that misbehaves on request | [`McpServer`] |
//! | Real agents and clients, talking to a scripted model | [`Model`], [`Reply`] |
//! | Freshly built programs, and running processes | [`binary`], [`process`], [`Usage`] |
//!
//! ```ignore
//! let home = Home::new();
//! let agent = Agent::claude().argv(&home);
//! let host = Host::start(home.bridge().args(["--desktop", "off", "--"]).args(agent));
//! let session = host.new_session(&home.work(), &[McpServer::default().entry("tiny", &home)]);
//! let turn = host.play(&session, &[Tool::mcp("tiny", "echo", json!({"text": "hi"})).ask().into()]);
//! assert_eq!((turn.stop_reason(), turn.calls()[0].output.as_str()), ("end_turn", "hi"));
//!
//! let desktop = Desktop::start(); // #[ignore = "needs a desktop"]
//! let window = desktop.launch(App::Galculator);
//! let client = McpClient::start(&mut desktop.server());
//! let tree = client.tool("macos-use_refresh_traversal", json!({"pid": window.pid})).ok();
//!
//! let model = Model::start(); // #[ignore = "needs Node"]
//! model.then(Reply::tool("Write", json!({"file_path": path, "content": "hi"})));
//! let host = Host::start(&mut model.command(&home, binary::bridge())); // the real Claude agent
//! ```
//!
//! Every wait ends at [`PATIENCE`] with a panic that shows what the program last said, and a test that is
//! stuck on a process fails at five times that. Whatever was started as a [`Home`]'s user ends with it, even if
//! the test is killed. `scripts/desktop` opens a desktop by hand.

pub mod agent;
pub mod binary;
pub mod janitor;
pub mod mcp_server;
pub mod process;

mod apps;
mod desktop;
mod home;
mod host;
mod journal;
mod mcp_client;
mod model;
mod network;
mod overtime;
mod peer;
mod real_agents;
mod rpc;
mod usage;
mod wait;

pub use agent::{Agent, Step, Tool, script};
pub use apps::{App, ORDER_PAGE};
pub use desktop::{Desktop, Window};
pub use home::Home;
pub use host::{Begun, Call, Host, Permission, Turn};
pub use journal::Heard;
pub use mcp_client::{Era, McpClient, ToolResult};
pub use mcp_server::McpServer;
pub use model::{Model, Reply, Request};
pub use network::isolate_network;
pub use overtime::lift_time_limit;
pub use peer::{Peer, Silence};
pub use usage::Usage;
pub use wait::{PATIENCE, accept, wait_for, wait_until};
