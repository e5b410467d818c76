//! Where a shared cache is.

use std::fmt;
use std::str::FromStr;
use url::{Position, Url};

/// The URL of an S3 bucket or an HTTP server.
///
/// It is shown as its scheme and its host alone, since some servers take a token in the path. No
/// error repeats any of it.
#[derive(Clone)]
pub struct ServerAddress(pub(super) Url);

impl FromStr for ServerAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lowercase = text.to_ascii_lowercase();
        let schemes = ["s3://", "http://", "https://"];
        if !schemes.iter().any(|scheme| lowercase.starts_with(scheme)) {
            return Err("a URL must start with s3://, http:// or https://".into());
        }
        let url = Url::parse(text).map_err(|cause| format!("not a URL: {cause}"))?;
        // The start of such a password would be taken for the host and the port.
        if url[Position::BeforePath..].contains('@') {
            return Err(
                "write a / ? or # in a password as %2F %3F or %23, and an @ in the path as %40"
                    .into(),
            );
        }
        match url.scheme() {
            _ if url.host_str().is_none() => Err("the URL names no bucket or host".into()),
            "s3" if url.query().is_some() || !url.username().is_empty() => Err(
                "set the credentials, the endpoint and the region with AWS_* variables or files"
                    .into(),
            ),
            _ if url.query().is_some() || url.fragment().is_some() => {
                Err("the URL cannot have a query or a fragment".into())
            }
            _ => Ok(Self(url)),
        }
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}://{}",
            self.0.scheme(),
            &self.0[Position::BeforeHost..Position::AfterPort]
        )
    }
}

impl fmt::Debug for ServerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_is_shown_or_becomes_a_folder() {
        let texts = "http://me:secret@host/c https://host/secret http://me:secret/x@host \
            http://me:12#secret@host http://host/c?token=secret http:/me:secret@host \
            me:secret@host/c secret://host s3://key:secret@bucket";
        for text in texts.split(' ') {
            let shown = text
                .parse::<ServerAddress>()
                .map_or_else(|message| message, |address| address.to_string());
            assert!(
                syclink_cache::is_url(text) && !shown.contains("secret") && !shown.contains("12"),
                "{text}: {shown}"
            );
        }
        assert!(
            ["cache", "/ci/job@2/cache", "./a:/b", "build:debug"]
                .iter()
                .all(|text| !syclink_cache::is_url(text))
        );
    }
}
