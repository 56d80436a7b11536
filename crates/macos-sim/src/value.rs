//! What attributes and CoreFoundation objects hold.

pub(crate) type Pid = i32;
/// A view within its app.
pub(crate) type Id = usize;
/// The application element.
pub(crate) const ROOT: Id = 0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Null,
    /// UTF-16, so that it can hold half an emoji.
    Text(Vec<u16>),
    Number(f64),
    Flag(bool),
    Data(Vec<u8>),
    Point([f64; 2]),
    Size([f64; 2]),
    Range([isize; 2]),
    Error(i32),
    Element(Token),
    List(Vec<Value>),
    Dictionary(Vec<(Value, Value)>),
}

/// What an `AXUIElement` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Token {
    pub(crate) app: Pid,
    pub(crate) view: Id,
    /// The process that serves it: the app, or the file panel's service.
    pub(crate) owner: Pid,
}

impl Token {
    pub(crate) const SYSTEM_WIDE: Self = Self::application(0);

    pub(crate) const fn application(pid: Pid) -> Self {
        Self { app: pid, view: ROOT, owner: pid }
    }
}

impl Value {
    pub(crate) fn dictionary<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Dictionary(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub(crate) fn text(&self) -> String {
        match self {
            Self::Text(units) => String::from_utf16_lossy(units),
            Self::Number(number) => number.to_string(),
            _ => String::new(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.encode_utf16().collect())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<i32> for Value {
    fn from(number: i32) -> Self {
        Self::Number(number.into())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Frame {
    pub(crate) x: i32,
    pub(crate) y: i32,
    pub(crate) width: i32,
    pub(crate) height: i32,
}

impl Frame {
    pub(crate) const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    pub(crate) fn contains(self, [x, y]: [f64; 2]) -> bool {
        (self.x..self.x + self.width).contains(&(x as i32))
            && (self.y..self.y + self.height).contains(&(y as i32))
    }

    pub(crate) fn origin(self) -> [f64; 2] {
        [self.x.into(), self.y.into()]
    }

    pub(crate) fn size(self) -> [f64; 2] {
        [self.width.into(), self.height.into()]
    }
}
