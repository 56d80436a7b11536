//! Paths and URLs that an agent hands to an app.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use home::{Document, expand_tilde};

use crate::quote::quote;
use crate::refusal::{Result, refuse};

/// Opening one of these runs it, whichever app was asked to.
#[rustfmt::skip]
const LAUNCHERS: &[&str] = &[
    "app", "command", "tool", "terminal", "workflow", "action", "shortcut", "pkg", "mpkg", "prefpane", "mobileconfig",
    "fileloc", "inetloc", "webloc", "jar", "desktop", "appimage",
];
/// Other schemes start whatever program has registered them, or run code in the page.
const SCHEMES: &[&str] = &["http", "https", "mailto", "file"];

/// The server's own folder means nothing to the caller, so a path must say where it starts.
pub(crate) fn absolute(path: &str, parameter: &str) -> Result<PathBuf> {
    if path.contains(char::is_control) {
        return refuse!("`{parameter}` has a line break or another control character");
    }
    let expanded = expand_tilde(path.as_ref());
    if expanded.is_relative() {
        return refuse!("`{parameter}` must start with / or ~/, and {} does not", quote(path, 200));
    }
    Ok(expanded)
}

/// The absolute path or the URL to open, if opening it cannot get round the app lists.
pub(crate) fn document(given: &str) -> Result<String> {
    let document = Document::parse(given);
    let path = match &document {
        Document::Path(path) => absolute(path, "document")?,
        Document::FileUrl(path) => absolute(path, "document")?,
        Document::Url(scheme) if SCHEMES.contains(&scheme.as_str()) => return Ok(given.to_owned()),
        Document::Url(_) => {
            return refuse!("`document` must be a path, or a URL that starts with {}", SCHEMES.join(", "));
        }
    };
    let shown = quote(&path.to_string_lossy(), 300);
    let real = path.canonicalize().map_err(|error| format!("cannot open {shown}: {error}"))?;
    let is_program = match real.extension().and_then(|extension| extension.to_str()) {
        Some(extension) => LAUNCHERS.contains(&extension.to_lowercase().as_str()),
        None => real.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0),
    };
    if is_program {
        return refuse!("{shown} is a program, not a document; give an installed app as `identifier`");
    }
    Ok(if matches!(document, Document::FileUrl(_)) {
        given.to_owned()
    } else {
        path.to_string_lossy().into_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_no_document_by_any_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
        for name in ["run me.Command", "tool", "notes é.txt"] {
            std::fs::write(path(name), "").unwrap();
            std::fs::set_permissions(path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
        }
        std::os::unix::fs::symlink(path("run me.Command"), path("link.txt")).unwrap();
        for given in [
            path("run me.Command"),
            path("tool"),
            path("link.txt"),
            format!("file://{}", path("run%20me.Command")),
        ] {
            assert!(document(&given).unwrap_err().reason.contains("is a program"), "{given}");
        }
        assert_eq!(document(&path("notes é.txt")), Ok(path("notes é.txt")));
    }

    #[test]
    fn only_plain_urls_and_absolute_paths_pass() {
        assert_eq!(document("https://example.com/a?b").unwrap(), "https://example.com/a?b");
        for given in ["javascript:alert(1)", "ssh://host", "notes.txt", "--incognito", "/no/such/file"] {
            assert!(document(given).is_err(), "{given}");
        }
    }
}
