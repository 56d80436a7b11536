use std::process::ExitCode;
use std::sync::Arc;

#[cfg(target_os = "macos")]
fn main() -> ExitCode {
    desktop_macos::with_main_loop(|| mcp_macos_use::run(Arc::new(desktop_macos::MacBackend::default())))
}

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    desktop_linux::share_one_heap();
    desktop_linux::run_if_heir().unwrap_or_else(|| {
        let backend = Arc::new(desktop_linux::LinuxBackend::new());
        let code = mcp_macos_use::run(backend.clone());
        if let Err(error) = backend.bequeath_clipboard() {
            eprintln!("mcp-server-macos-use: what is on the clipboard is lost: {error}");
        }
        code
    })
}
