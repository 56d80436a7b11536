//! JSON-RPC 2.0: a borrowed view of a frame, and builders for the four kinds.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Number, Value, json};

use crate::Oversized;

/// The error codes that JSON-RPC reserves.
pub mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL_ERROR: i64 = -32603;
}

/// A request's id. It displays bare, without quotes.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Number(Number),
    Text(String),
}

impl From<u64> for Id {
    fn from(number: u64) -> Self {
        Self::Number(number.into())
    }
}

impl From<&str> for Id {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// A view of one frame. `P` is what to read of its `params`, in the same pass; by default they stay raw.
#[derive(Debug)]
pub enum Message<'a, P = &'a RawValue> {
    Request {
        id: Id,
        method: Cow<'a, str>,
        params: Option<P>,
    },
    Notification {
        method: Cow<'a, str>,
        params: Option<P>,
    },
    /// `id` is `None` where the peer could not read our request. `outcome` is the `result` or the `error`.
    Response {
        id: Option<Id>,
        outcome: Result<&'a RawValue, &'a RawValue>,
    },
}

/// Why a line is no JSON-RPC message.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("it is not UTF-8")]
    Encoding(#[from] std::str::Utf8Error),
    #[error("it is not valid: {0}")]
    Json(#[from] serde_json::Error),
    #[error("it is not a single JSON object")]
    NotAnObject,
    #[error("it is neither a request, a notification nor a response")]
    NotAMessage,
}

impl Malformed {
    /// The error code that JSON-RPC gives this fault.
    pub fn code(&self) -> i64 {
        match self {
            Self::Encoding(_) => code::PARSE_ERROR,
            Self::Json(error) if !error.is_data() => code::PARSE_ERROR,
            _ => code::INVALID_REQUEST,
        }
    }
}

#[derive(Deserialize)]
struct Envelope<'a, P> {
    id: Option<Id>,
    #[serde(borrow)]
    method: Option<Method<'a>>,
    params: Option<P>,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// serde borrows a `Cow` only where it is a field's whole type.
#[derive(Deserialize)]
struct Method<'a>(#[serde(borrow)] Cow<'a, str>);

fn even_if_null<'de, D: Deserializer<'de>>(value: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(value).map(Some)
}

impl<'a> Message<'a> {
    pub fn parse(frame: &'a [u8]) -> Result<Self, Malformed> {
        Self::peek(frame)
    }
}

impl<'a, P: Deserialize<'a>> Message<'a, P> {
    /// Like [`parse`](Message::parse), but also fails if the `params` do not fit `P`.
    pub fn peek(frame: &'a [u8]) -> Result<Self, Malformed> {
        let text = str::from_utf8(frame)?;
        // serde would read an array as a struct, field by field.
        if !text.trim_ascii_start().starts_with('{') {
            serde_json::from_str::<IgnoredAny>(text)?;
            return Err(Malformed::NotAnObject);
        }
        let Envelope { id, method, params, result, error } = serde_json::from_str(text)?;
        match (id, method, error.map(Err).or(result.map(Ok))) {
            (Some(id), Some(Method(method)), _) => Ok(Self::Request { id, method, params }),
            (None, Some(Method(method)), _) => Ok(Self::Notification { method, params }),
            (id @ Some(_), None, Some(outcome)) | (id, None, Some(outcome @ Err(_))) => {
                Ok(Self::Response { id, outcome })
            }
            _ => Err(Malformed::NotAMessage),
        }
    }
}

impl Oversized {
    /// The id, if the frame was a request.
    pub fn request_id(&self) -> Option<Id> {
        self.id_beside(&["method", "params"])
    }

    /// The id, if the frame was a response.
    pub fn response_id(&self) -> Option<Id> {
        self.id_beside(&["result", "error"])
    }

    fn id_beside(&self, keys: &[&str]) -> Option<Id> {
        let mut members = Map::new();
        // The head breaks off inside the large member, so this ends in an error, having seen those before.
        let _ = serde_json::Deserializer::from_slice(&self.head).deserialize_map(Leading(&mut members));
        // The members after the large one are the longest end of the tail that reads as an object.
        let trailing = memchr::memchr_iter(b',', &self.tail).find_map(|comma| {
            serde_json::from_slice::<Map<_, _>>(&[b"{", &self.tail[comma + 1..]].concat()).ok()
        });
        members.extend(trailing.unwrap_or_default());
        let id = Id::deserialize(members.get("id")?).ok()?;
        keys.iter().any(|key| members.contains_key(*key)).then_some(id)
    }
}

/// Collects an object's members for as long as they can be read.
struct Leading<'a>(&'a mut Map<String, Value>);

impl<'de> de::Visitor<'de> for Leading<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let slot = self.0.entry(key).or_insert(Value::Null);
            *slot = map.next_value()?;
        }
        Ok(())
    }
}

/// A longer batch would hold up everything else while it was dealt out.
const MAX_BATCH: usize = 1024;

/// The messages in a line, if it is a batch of a size that we take.
pub fn unbatch(line: &Bytes) -> Option<Vec<Bytes>> {
    // Counting takes no memory.
    serde_json::from_slice::<Vec<IgnoredAny>>(line).ok().filter(|members| members.len() <= MAX_BATCH)?;
    let messages: Vec<&RawValue> = serde_json::from_slice(line).ok()?;
    let is_batch = !messages.is_empty() && messages.iter().all(|message| message.get().starts_with('{'));
    is_batch.then(|| messages.iter().map(|message| line.slice_ref(message.get().as_bytes())).collect())
}

pub fn request(id: &Id, method: &str, params: Value) -> Bytes {
    frame([("id", json!(id)), ("method", method.into()), ("params", params)])
}

pub fn notification(method: &str, params: Value) -> Bytes {
    frame([("method", method.into()), ("params", params)])
}

pub fn response(id: &Id, result: Value) -> Bytes {
    frame([("id", json!(id)), ("result", result)])
}

/// An error response. Its id is `None` where the request could not be read.
pub fn error<'a>(id: impl Into<Option<&'a Id>>, code: i64, message: &str) -> Bytes {
    frame([("id", json!(id.into())), ("error", json!({ "code": code, "message": message }))])
}

fn frame<const N: usize>(members: [(&str, Value); N]) -> Bytes {
    Value::from_iter([("jsonrpc", "2.0".into())].into_iter().chain(members)).to_string().into()
}

/// A copy of `frame` in which the member at `path` is `value`. Every other value keeps its bytes, so
/// nothing is rounded or lost. A frame that has no objects along the path comes back unchanged.
pub fn with_member(frame: &Bytes, path: &[&str], value: &impl Serialize) -> Bytes {
    fn set(object: &[u8], path: &[&str], value: &impl Serialize) -> serde_json::Result<Box<RawValue>> {
        let Some((&key, rest)) = path.split_first() else { return to_raw_value(value) };
        let mut members: BTreeMap<String, &RawValue> = serde_json::from_slice(object)?;
        let member = set(members.get(key).map_or("{}", |member| member.get()).as_bytes(), rest, value)?;
        members.insert(key.into(), &member);
        to_raw_value(&members)
    }
    set(frame, path, value)
        .map_or_else(|_| frame.clone(), |edited| String::from(Box::<str>::from(edited)).into())
}
