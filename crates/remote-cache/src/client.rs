//! `GET` and `PUT` of entries, on an HTTP server or in an S3 bucket.
//!
//! An error is one line. It has nothing of the URL, and of the answer only the status, since either
//! may hold a secret.

use crate::address::ServerAddress;
use crate::aws;
use bytes::Bytes;
use http::{Method, StatusCode};
use percent_encoding::percent_decode_str;
use reqsign_aws_v4::{Credential, DefaultCredentialProvider, RequestSigner};
use reqsign_core::{Context, HttpSend, OsEnv, Signer};
use reqwest::redirect::{Action, Attempt, Policy};
use std::error::Error;
use syclink_cache::{CacheKey, entry};
use url::Url;

const MAX_REDIRECTS: usize = 5;
/// For the answer of a service that gives out credentials.
const MAX_CREDENTIAL_BYTES: usize = 1 << 20;

pub(crate) struct Client {
    http: reqwest::Client,
    /// The folder of the entries, without a user or a password.
    folder: Url,
    login: Login,
}

enum Login {
    Anonymous,
    Password { user: String, password: String },
    Aws(Signer<Credential>),
}

impl Client {
    pub fn new(ServerAddress(url): &ServerAddress) -> Result<Self, String> {
        if url.scheme() == "s3" {
            return Self::for_bucket(url);
        }
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = match (url.username(), url.password()) {
            ("", None) => Login::Anonymous,
            (user, password) => Login::Password {
                user: decoded(user),
                password: decoded(password.unwrap_or_default()),
            },
        };
        let mut folder = url.clone();
        // Only a URL without a host refuses these.
        _ = folder.set_username("");
        _ = folder.set_password(None);
        Ok(Self {
            http: http_client(&folder)?,
            folder,
            login,
        })
    }

    fn for_bucket(url: &Url) -> Result<Self, String> {
        let settings = aws::AwsSettings::of_user()?;
        let folder = settings.url(url.host_str().unwrap_or_default(), url.path())?;
        let http = http_client(&folder)?;
        let mut credentials = DefaultCredentialProvider::builder();
        if settings.endpoint.is_some() {
            // These ask Amazon.
            credentials = credentials.no_imds().no_sso().no_web_identity();
        }
        let context = Context::new()
            .with_env(OsEnv)
            .with_file_read(reqsign_file_read_tokio::TokioFileRead);
        let context = context.with_http_send(CredentialService(http.clone()));
        let signer = Signer::new(
            context,
            credentials.build(),
            RequestSigner::new("s3", &settings.region),
        );
        Ok(Self {
            http,
            folder,
            login: Login::Aws(signer),
        })
    }

    /// The entry, if the server has one. `progress` is given the length of each part that arrives.
    pub async fn get(
        &self,
        key: CacheKey,
        progress: impl Fn(usize),
    ) -> Result<Option<Vec<u8>>, String> {
        let mut answer = self.send(Method::GET, key, Vec::new()).await?;
        if answer.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        check(answer.status())?;
        let mut sealed = Vec::new();
        while let Some(part) = answer.chunk().await.map_err(describe)? {
            progress(part.len());
            sealed.extend_from_slice(&part);
            // What cannot be an entry any more is not read to its end, which may never come.
            if sealed.len() >= entry::HEADER_BYTES
                && entry::stated_length(key, &sealed) < Some(sealed.len())
            {
                break;
            }
        }
        Ok(Some(sealed))
    }

    pub async fn put(&self, key: CacheKey, sealed: Vec<u8>) -> Result<(), String> {
        check(self.send(Method::PUT, key, sealed).await?.status())
    }

    async fn send(
        &self,
        method: Method,
        key: CacheKey,
        body: Vec<u8>,
    ) -> Result<reqwest::Response, String> {
        let url = format!("{}/{key}", self.folder.as_str().trim_end_matches('/'));
        let mut request = self.http.request(method.clone(), &url);
        match &self.login {
            Login::Anonymous => {}
            Login::Password { user, password } => {
                request = request.basic_auth(user, Some(password))
            }
            Login::Aws(signer) => {
                let unsigned = http::Request::builder().method(&method).uri(&url).body(());
                let (mut head, ()) = unsigned.map_err(|cause| cause.to_string())?.into_parts();
                let signed = signer.sign(&mut head, None).await;
                signed.map_err(|_| "no AWS credentials are found that can sign for it")?;
                request = request.headers(head.headers);
            }
        }
        if method == Method::PUT {
            request = request.body(body);
        }
        request.send().await.map_err(describe)
    }
}

fn http_client(url: &Url) -> Result<reqwest::Client, String> {
    let builder = || {
        reqwest::Client::builder()
            .redirect(Policy::custom(follow))
            .referer(false)
    };
    match builder().build() {
        // A bare container has no CA certificates, and plain HTTP needs none.
        Err(_) if url.scheme() == "http" => builder().tls_certs_only([]).build().map_err(describe),
        built => built.map_err(describe),
    }
}

/// The library drops the credentials when a redirect leads to another server.
fn follow(attempt: Attempt<'_>) -> Action {
    let was_encrypted = attempt.previous().iter().any(|url| url.scheme() == "https");
    if attempt.previous().len() > MAX_REDIRECTS {
        attempt.error("its redirects do not end")
    } else if was_encrypted && attempt.url().scheme() != "https" {
        attempt.error("it redirects from https to http")
    } else if attempt.status() == StatusCode::SEE_OTHER {
        // This would turn an upload into a download.
        attempt.stop()
    } else {
        attempt.follow()
    }
}

fn check(status: StatusCode) -> Result<(), String> {
    if status.is_success() {
        Ok(())
    } else {
        Err(format!("it answers {status}"))
    }
}

fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
    root.unwrap_or(&error).to_string()
}

#[derive(Debug)]
struct CredentialService(reqwest::Client);

impl HttpSend for CredentialService {
    async fn http_send(
        &self,
        request: http::Request<Bytes>,
    ) -> reqsign_core::Result<http::Response<Bytes>> {
        let fail = |error| reqsign_core::Error::unexpected(describe(error));
        let mut answer = self
            .0
            .execute(request.try_into().map_err(fail)?)
            .await
            .map_err(fail)?;
        let mut body = Vec::new();
        while let Some(part) = answer.chunk().await.map_err(fail)? {
            body.extend_from_slice(&part);
            if body.len() > MAX_CREDENTIAL_BYTES {
                return Err(reqsign_core::Error::unexpected("the answer is too long"));
            }
        }
        let mut response = http::Response::new(body.into());
        *response.status_mut() = answer.status();
        *response.headers_mut() = answer.headers().clone();
        Ok(response)
    }
}
