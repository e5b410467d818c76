//! Where a shared cache is.

use opendal::Operator;
use opendal::services::{S3, Webdav};
use percent_encoding::percent_decode_str;
use std::fmt;
use std::str::FromStr;
use url::{Position, Url};

/// The URL of an S3 bucket or an HTTP server. It is shown without a password.
#[derive(Clone)]
pub struct Address(Url);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|cause| format!("not a URL: {cause}"))?;
        match url.scheme() {
            "s3" | "http" | "https" if url.host_str().is_none() => Err("the URL names no bucket or host".into()),
            "s3" if url.query().is_some() => Err("set the endpoint and the region with AWS_* variables".into()),
            "http" | "https" if url.query().is_some() => Err("the URL cannot have a query".into()),
            "s3" | "http" | "https" => Ok(Self(url)),
            other => Err(format!("'{other}' is not one of s3, http and https")),
        }
    }
}

impl Address {
    /// The scheme and the server alone. Some servers take a token in the path.
    pub fn server(&self) -> String {
        format!("{}://{}", self.0.scheme(), &self.0[Position::BeforeHost..Position::AfterPort])
    }

    pub(super) fn operator(&self) -> opendal::Result<Operator> {
        let Self(url) = self;
        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        if url.scheme() == "s3" {
            let mut service = S3::default().bucket(url.host_str().unwrap_or_default()).root(&decoded(url.path()));
            // OpenDAL insists on a region, which most stores other than Amazon's do not have.
            if ["AWS_REGION", "AWS_DEFAULT_REGION"].iter().all(|name| std::env::var_os(name).is_none()) {
                service = service.region("us-east-1");
            }
            return Ok(Operator::new(service)?.finish());
        }
        // Without folders, WebDAV is plain GET and PUT.
        let mut service = Webdav::default().endpoint(&url.origin().ascii_serialization()).disable_create_dir(true);
        if !url.username().is_empty() {
            service = service.username(&decoded(url.username())).password(&decoded(url.password().unwrap_or_default()));
        }
        Ok(Operator::new(service.root(&decoded(url.path())))?.finish())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[Position::BeforeHost..Position::AfterPath])
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
