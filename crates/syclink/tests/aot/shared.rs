//! The shared cache, on a real S3 server and on a plain HTTP one.

use crate::server::{Server, free_ports, wait_until};
use crate::*;
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

#[test]
fn a_second_user_compiles_nothing_through_s3() {
    let store = Folder::new();
    let [port, console] = free_ports();
    store.succeed("mkdir -p data/team");
    let mut minio = Command::new(support::installed("SYCLINK_TEST_SERVICES").unwrap() + "/minio");
    minio.args([
        "server",
        "--address",
        &format!("127.0.0.1:{port}"),
        "--console-address",
        &format!("127.0.0.1:{console}"),
    ]);
    minio.envs([
        ("MINIO_ROOT_USER", "tester"),
        ("MINIO_ROOT_PASSWORD", "not-a-secret"),
        ("MINIO_UPDATE", "off"),
    ]);
    let _server = Server::start(
        minio
            .arg(store.path("data"))
            .env("HOME", store.path(""))
            .env("MINIO_BROWSER", "off"),
    );
    let ask = || {
        let mut stream = TcpStream::connect(("127.0.0.1", port))?;
        stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")?;
        std::io::read_to_string(stream)
    };
    wait_until("MinIO is ready", || {
        ask().is_ok_and(|answer| answer.contains("200 OK"))
    });

    let settings = |secret: &str, bucket: &str| {
        format!(
            "unset ${{!AWS_*}}
            no_proxy=127.0.0.1 AWS_EC2_METADATA_DISABLED=true \
            AWS_ENDPOINT_URL=http://127.0.0.1:{port} \
            AWS_ACCESS_KEY_ID=tester AWS_SECRET_ACCESS_KEY={secret} \
            SYCLINK_CACHE=s3://{bucket}/sycl"
        )
    };
    let right = settings("not-a-secret", "team");
    let reader = folder();
    let first = folder();
    let second = folder();
    assert_eq!(
        jobs(&reader, &format!("{right} SYCLINK_CACHE_READ_ONLY=1"), CPU),
        KERNELS
    );
    assert_eq!(jobs(&first, &right, CPU), KERNELS);
    let (stats, messages) = link(&second, &right, CPU);
    assert_eq!(stats["back_end_jobs"], 0);
    assert_eq!(stats["shared_cache_hits"], KERNELS);
    assert_eq!(messages, "");
    assert_eq!(
        second
            .succeed(&format!(
                "cmp a.out '{}'; ./a.out",
                first.path("a.out").display()
            ))
            .0,
        "ok\n"
    );
    // What was fetched is now in the local cache.
    assert_eq!(link(&second, &right, CPU).0["shared_cache_hits"], 0);

    let by_service = right.replace(
        "AWS_ENDPOINT_URL=",
        "AWS_ENDPOINT_URL=http://127.0.0.1:9 AWS_ENDPOINT_URL_S3=",
    );
    assert_eq!(jobs(&folder(), &by_service, CPU), 0);

    for wrong in [
        settings("wrong", "team"),
        settings("not-a-secret", "absent"),
    ] {
        let (stats, messages) = link(&folder_with_back_end("ocloc-copy.sh"), &wrong, GPU);
        assert!(
            stats["back_end_jobs"] == KERNELS
                && one_warning(&messages).contains("the shared cache s3://")
        );
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Good,
    Full,
    /// Flips a bit of what it sends.
    Faulty,
    /// Starts each answer, and then sends a byte now and then.
    Trickling,
    /// Never answers an upload.
    Deaf,
    /// Answers each download with bytes that never end.
    Flooding,
    /// Sends each request on to itself.
    Circling,
    /// Refuses each request, and repeats its headers.
    Echoing,
}

/// Serves GET and PUT to the user `us er`, and nothing else. Gives the settings that use it.
fn http_server(health: Health) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!(
        "http://us%20er:hunter2@{}/some/cache",
        listener.local_addr().unwrap()
    );
    let files = Arc::new(Mutex::new(HashMap::new()));
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let files = files.clone();
            std::thread::spawn(move || serve(&stream, health, &files));
        }
    });
    format!("no_proxy=127.0.0.1 SYCLINK_CACHE={url}")
}

fn serve(
    mut stream: &TcpStream,
    health: Health,
    files: &Mutex<HashMap<String, Vec<u8>>>,
) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let header = |name: &str| head.iter().find_map(|line| line.strip_prefix(name));
    let mut body = vec![0; header("content-length: ").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let request: Vec<_> = head
        .first()
        .map_or(Vec::new(), |line| line.split(' ').collect());
    let (status, mut answer) = match (&request[..], health) {
        _ if header("authorization: ") != Some("Basic dXMgZXI6aHVudGVyMg==") => (401, Vec::new()),
        (_, Health::Echoing) => (403, head.concat().into()),
        (_, Health::Circling) => {
            return write!(
                stream,
                "HTTP/1.1 307 -\r\nconnection: close\r\nlocation: /some/cache/again\r\n\r\n"
            );
        }
        (["GET", ..], Health::Flooding) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            loop {
                stream.write_all(&[0; 1 << 16])?;
            }
        }
        (_, Health::Trickling) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 1000000\r\n\r\n")?;
            loop {
                stream.write_all(b"x")?;
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
        }
        (["PUT", ..], Health::Deaf) => return reader.read_to_end(&mut body).map(drop),
        (["PUT", ..], Health::Full) => (507, b"<html>\nno room\n</html>".into()),
        (["PUT", path, _], _) if path.starts_with("/some/cache/") => {
            files.lock().unwrap().insert(path.to_string(), body);
            (201, Vec::new())
        }
        (["GET", path, _], _) => files
            .lock()
            .unwrap()
            .get(*path)
            .map_or((404, Vec::new()), |file| (200, file.clone())),
        _ => (405, Vec::new()),
    };
    if let (Some(last), Health::Faulty) = (answer.last_mut(), health) {
        *last ^= 1;
    }
    write!(
        stream,
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        answer.len()
    )?;
    stream.write_all(&answer)
}

#[test]
fn a_second_user_compiles_nothing_through_http() {
    let settings = http_server(Health::Good);
    check_second_user(&settings);
}

fn check_second_user(settings: &str) {
    for expected in [KERNELS, 0] {
        let folder = folder_with_back_end("ocloc-copy.sh");
        assert_eq!(jobs(&folder, settings, GPU), expected);
    }
}

fn check_one_warning(settings: &str, cause: &str) {
    let folder = folder_with_back_end("ocloc-copy.sh");
    let (stats, messages) = link(&folder, settings, GPU);
    assert!(
        one_warning(&messages).contains(cause) && !messages.contains("hunter2"),
        "{messages}"
    );
    assert!(
        !messages.contains("dXMgZXI6") && !messages.contains("some/cache"),
        "{messages}"
    );
    assert_eq!(stats["back_end_jobs"], KERNELS);
    folder.succeed(&format!(
        "{OWN} syclink --cache off {GPU} -o right; cmp right a.out"
    ));
}

#[test]
fn an_absent_full_or_faulty_server_costs_one_warning() {
    let [closed] = free_ports();
    check_one_warning(
        &format!("no_proxy=127.0.0.1 SYCLINK_CACHE=http://me:hunter2@127.0.0.1:{closed}"),
        "refused",
    );
    check_one_warning(&http_server(Health::Full), "cannot write to it");
    check_one_warning(&http_server(Health::Flooding), "is damaged");
    check_one_warning(&http_server(Health::Circling), "its redirects do not end");
    check_one_warning(&http_server(Health::Echoing), "it answers 403 Forbidden");
    let faulty = http_server(Health::Faulty);
    assert_eq!(
        jobs(&folder_with_back_end("ocloc-copy.sh"), &faulty, GPU),
        KERNELS
    );
    check_one_warning(&faulty, "is damaged");
}

#[test]
fn only_https_needs_certificates() {
    let bare = format!(
        "SSL_CERT_FILE=/dev/null SSL_CERT_DIR=/absent {}",
        http_server(Health::Good)
    );
    check_second_user(&bare);
    check_one_warning(&bare.replace("http:", "https:"), "No CA certificates");
}

#[test]
fn no_form_of_a_command_shows_a_password() {
    let folder = folder_with_back_end("ocloc-copy.sh");
    for command in [
        "syclink --cache http:/me:hunter2@127.0.0.1:9/c cache stats",
        "syclink --cache 'http://me:1#hunter2@127.0.0.1:9/c' doctor",
        &format!("syclink why Kernel -- syclink --cache=http://me:hunter2@127.0.0.1:9/c {GPU}"),
    ] {
        let (said, _) = folder.succeed(&format!("{OWN} {command} 2>&1 || true; ls"));
        assert!(
            !said.contains("hunter2") && !said.contains("http:\n"),
            "{said}"
        );
    }
}

#[test]
fn a_server_that_never_finishes_costs_one_warning() {
    std::thread::scope(|scope| {
        for health in [Health::Trickling, Health::Deaf] {
            scope.spawn(move || check_one_warning(&http_server(health), "too slow"));
        }
    });
}
