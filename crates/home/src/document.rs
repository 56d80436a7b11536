//! What an app is asked to open. The bridge judges the file and the server opens it, so both read it here.

use percent_encoding::percent_decode_str;

#[derive(Debug, PartialEq, Eq)]
pub enum Document<'a> {
    Path(&'a str),
    /// The path in a `file:` URL.
    FileUrl(String),
    /// The scheme of any other URL, in lower case.
    Url(String),
}

impl<'a> Document<'a> {
    pub fn parse(given: &'a str) -> Self {
        match given.split_once(':').filter(|_| !given.starts_with(['/', '~'])) {
            None => Self::Path(given),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => {
                let path = rest.split(['?', '#']).next().unwrap_or_default();
                let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
                Self::FileUrl(percent_decode_str(path).decode_utf8_lossy().into_owned())
            }
            Some((scheme, _)) => Self::Url(scheme.to_ascii_lowercase()),
        }
    }
}
