//! Framing, envelopes and sockets, through real streams.
#![cfg(test)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use bytes::Bytes;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, duplex};
use wire::socket::{self, Error, Listener};
use wire::{FrameReader, FrameWriter, Id, MAX_FRAME, Message, code};

#[tokio::test]
async fn frames_survive_any_cutting_of_the_stream() {
    for seed in 0..50 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut frame = || {
            let length = 1 + rng.usize(..1 << rng.clone().u32(..20));
            Bytes::from(vec![rng.u8(b'!'..); length])
        };
        let frames: Vec<_> = (0..30).map(|_| frame()).collect();
        let (output, input) = duplex(rng.usize(100..100_000));
        let write = async {
            let mut writer = FrameWriter::new(output);
            frames.iter().for_each(|frame| writer.push(frame.clone()));
            writer.flush().await.unwrap();
            assert_eq!(writer.queued(), 0);
        };
        let read = async {
            let mut reader = FrameReader::new(input);
            for frame in &frames {
                assert!(reader.next().await.unwrap().unwrap().unwrap() == frame, "seed {seed}");
            }
            assert!(reader.next().await.unwrap().is_none());
        };
        tokio::join!(write, read);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_pipe_is_wider_only_while_a_large_frame_passes() {
    use std::os::fd::AsFd;

    for elastic_end in ["reading", "writing"] {
        let (output, input) = tokio::net::unix::pipe::pipe().unwrap();
        let pipe = input.as_fd().try_clone_to_owned().unwrap();
        let width = || rustix::pipe::fcntl_getpipe_size(&pipe).unwrap();
        let (usual, mut widest) = (width(), 0);
        let (input, output): (wire::Input, wire::Output) = match elastic_end {
            "reading" => (wire::pipe::input(input), Box::new(output)),
            _ => (Box::new(input), wire::pipe::output(output)),
        };
        let (mut reader, mut writer) = (FrameReader::new(input), FrameWriter::new(output));
        let large = Bytes::from_iter((0..5_000_000).map(|index| b'!' + (index % 89) as u8));
        for frame in [large, "small".into()] {
            let mut reading = std::pin::pin!(reader.next());
            let watched = std::future::poll_fn(|cx| {
                widest = widest.max(width());
                reading.as_mut().poll(cx)
            });
            let (written, read) = tokio::join!(writer.send(frame.clone()), watched);
            assert!(written.is_ok() && read.unwrap().unwrap().unwrap() == frame);
        }
        assert_eq!((widest, width()), (usual.max(256 << 10), usual), "{elastic_end}");
    }
}

#[tokio::test]
async fn blank_lines_are_skipped_and_the_last_needs_no_newline() {
    let mut reader = FrameReader::new(&b"\n \r\none\r\ntwo"[..]);
    assert_eq!(reader.next().await.unwrap().unwrap().unwrap(), "one\r");
    assert_eq!(reader.next().await.unwrap().unwrap().unwrap(), "two");
    assert!(reader.next().await.unwrap().is_none());
}

#[tokio::test]
async fn an_oversized_frame_gives_up_its_id_wherever_that_stands() {
    let seven = Some(Id::from(7));
    for (head, tail, request, response) in [
        (r#"{"id":7,"method":"m","params":{"id":1,"a":""#, r#""}}"#, seven.clone(), None),
        (r#"{"result":{"id":1,"a":""#, r#"","id":2},"jsonrpc":"2.0","id":7}"#, None, seven),
        (r#"{"method":"m","params":{"a":""#, r#"","id":2}}"#, None, None),
    ] {
        let filler = tokio::io::repeat(b'x').take(MAX_FRAME as u64 + 200_000);
        let mut reader =
            FrameReader::new(head.as_bytes().chain(filler).chain(tail.as_bytes()).chain(&b"\nnext\n"[..]));
        let oversized = reader.next().await.unwrap().unwrap().unwrap_err();
        assert_eq!((oversized.request_id(), oversized.response_id()), (request, response));
        assert_eq!(reader.next().await.unwrap().unwrap().unwrap(), "next");
    }
}

#[test]
fn only_single_messages_parse() {
    assert!(matches!(
        Message::parse(br#"{"id":1,"result":null}"#),
        Ok(Message::Response { outcome: Ok(_), .. })
    ));
    assert!(matches!(Message::parse(br#"{"id":null,"error":{}}"#), Ok(Message::Response { id: None, .. })));
    for (line, expected) in [
        (&b"hello"[..], code::PARSE_ERROR),
        (b"{\"method\":\"\xff\"}", code::PARSE_ERROR),
        (br#"{"method":"m"} trailing"#, code::PARSE_ERROR),
        (b"null", code::INVALID_REQUEST),
        (br#"[1,"m",{}]"#, code::INVALID_REQUEST),
        (br#"{"id":1}"#, code::INVALID_REQUEST),
        (br#"{"method":"a","method":"b"}"#, code::INVALID_REQUEST),
    ] {
        assert_eq!(Message::parse(line).unwrap_err().code(), expected, "{}", line.escape_ascii());
    }
}

#[test]
fn a_damaged_line_is_refused_or_read_as_any_json_parser_reads_it() {
    let lines = [
        r#"{"jsonrpc":"2.0","id":7,"method":"a\/b","params":{"id":"x","list":[1,null,{"é":"\n"}]}}"#,
        r#"{"method":"m","params":[]}"#,
        r#"{"result":null,"id":"seven"}"#,
        r#"{"id":null,"error":{"code":-1,"message":"no"}}"#,
    ];
    let pieces =
        ["{", "}", "[", "]", "\"", ",", ":", "\\", " ", "0", "-", "null", r#""id":1,"#, r#""method":"n","#];
    let mut accepted = 0;
    for seed in 0..20_000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut line = rng.choice(lines).unwrap().as_bytes().to_vec();
        for _ in 0..rng.u8(1..4) {
            let start = rng.usize(..=line.len());
            let end = line.len().min(start + rng.usize(..3));
            let piece = if rng.bool() { rng.choice(pieces).unwrap().into() } else { vec![rng.u8(..)] };
            line.splice(start..end, piece);
        }
        let Ok(message) = Message::parse(&line) else { continue };
        accepted += 1;
        let (id, method) = match message {
            Message::Request { id, method, .. } => (Some(id), Some(method)),
            Message::Notification { method, .. } => (None, Some(method)),
            Message::Response { id, .. } => (id, None),
        };
        let mut whole: Value = serde_json::from_slice(&line).unwrap();
        assert_eq!([&whole["id"], &whole["method"]], [&json!(id), &json!(method)], "seed {seed}");
        whole["id"] = "new".into();
        let edited = wire::with_member(&line.into(), &["id"], &"new");
        assert_eq!(serde_json::from_slice::<Value>(&edited).unwrap(), whole, "seed {seed}");
    }
    assert!(accepted > 500, "only {accepted} lines got past the parser");
}

#[test]
fn an_edit_leaves_the_other_values_as_they_were() {
    let frame = Bytes::from(r#"{"id":1,"params":{"n":1.50,"s":"\ud83d"}}"#);
    let edited = wire::with_member(&frame, &["params", "_meta", "a"], &json!(true));
    assert_eq!(edited, r#"{"id":1,"params":{"_meta":{"a":true},"n":1.50,"s":"\ud83d"}}"#);
}

#[tokio::test]
async fn a_socket_is_private_knows_its_peer_and_goes_with_its_listener() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run/a.sock");
    let listener = Listener::bind(&path).unwrap();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(path.as_path()), mode(path.parent().unwrap())), (0o600, 0o700));

    let (_client, server) = socket::connect(&path).await.unwrap();
    let (_, client) = listener.accept().await.unwrap();
    assert_eq!([server.pid, client.pid], [Some(std::process::id()); 2]);
    drop(listener);
    assert!(matches!(socket::connect_blocking(&path), Err(Error::NobodyListening(_))));
}

#[tokio::test]
async fn only_a_stale_socket_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.sock");
    drop(std::os::unix::net::UnixListener::bind(&path).unwrap());
    let live = Listener::bind(&path).unwrap();
    assert!(matches!(Listener::bind(&path), Err(Error::InUse(_))));
    drop(live);

    fs::write(&path, "the user's").unwrap();
    assert!(matches!(Listener::bind(&path), Err(Error::NotASocket(_))));
    assert_eq!(fs::read_to_string(&path).unwrap(), "the user's");
    assert!(matches!(Listener::bind(&folder.path().join("a".repeat(100))), Err(Error::PathTooLong(_))));
    fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o777)).unwrap();
    assert!(matches!(Listener::bind(&folder.path().join("b.sock")), Err(Error::NotPrivate(_))));
}

#[test]
fn a_batch_is_taken_apart_up_to_its_limit() {
    let members =
        |count| wire::unbatch(&format!("[{}]", vec!["{}"; count].join(",")).into()).map(|it| it.len());
    assert_eq!([0, 1024, 1025].map(members), [None, Some(1024), None]);
}
