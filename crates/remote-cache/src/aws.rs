//! The region and the endpoint of S3, as the "AWS SDKs and Tools Reference Guide" has them found.

use ini::{Ini, ParseOption};
use std::path::PathBuf;
use url::Url;

/// Most stores other than Amazon's have no regions, and take a signature for this one.
const DEFAULT_REGION: &str = "us-east-1";
/// Amazon's tools ignore the last two. Other programs take them, so a user who sets one does not
/// mean Amazon's store.
const ENDPOINT_VARIABLES: [&str; 4] = [
    "AWS_ENDPOINT_URL_S3",
    "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT",
    "AWS_S3_ENDPOINT",
];

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct AwsSettings {
    pub region: String,
    /// The store, unless it is Amazon's.
    pub endpoint: Option<String>,
}

impl AwsSettings {
    /// From the variables and the user's config file. A file that cannot be read might have named
    /// another store.
    pub fn of_user() -> Result<Self, String> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        let home = etcetera::home_dir().unwrap_or_default();
        let path = match variable("AWS_CONFIG_FILE") {
            Some(named) => named
                .strip_prefix("~/")
                .map_or(PathBuf::from(&named), |rest| home.join(rest)),
            None => home.join(".aws/config"),
        };
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(String::new()),
            read => read.map_err(|cause| cause.to_string()),
        };
        text.and_then(|text| Self::read(&text, variable))
            .map_err(|cause| format!("{}: {cause}", path.display()))
    }

    fn read(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let options = ParseOption {
            enabled_quote: false,
            enabled_escape: false,
            ..ParseOption::default()
        };
        let file = Ini::load_from_str_opt(text.trim_start_matches('\u{feff}'), options);
        let file = file.map_err(|error| format!("line {} is malformed", error.line))?;
        let settings = |section: &[&str]| section_lines(&file, section);
        let name = variable("AWS_PROFILE").unwrap_or("default".into());
        let mut profile = if name == "default" {
            settings(&["default"])
        } else {
            Vec::new()
        };
        profile.extend(settings(&["profile", &name]));
        let in_profile = |key: &str| {
            let line = profile.iter().rfind(|line| line.key == key)?;
            Some(line.value.to_owned())
        };
        let for_service = || {
            let services = settings(&["services", &in_profile("services")?]);
            let line = services
                .iter()
                .find(|line| line.group == "s3" && line.key == "endpoint_url")?;
            Some(line.value.to_owned())
        };

        let region = variable("AWS_REGION")
            .or(variable("AWS_DEFAULT_REGION"))
            .or(in_profile("region"));
        let endpoint = ENDPOINT_VARIABLES.into_iter().find_map(&variable);
        let endpoint = endpoint.or_else(for_service).or(in_profile("endpoint_url"));
        let ignores = variable("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS")
            .or(in_profile("ignore_configured_endpoint_urls"));
        let is_ignored = ignores.is_some_and(|value| value.eq_ignore_ascii_case("true"));
        Ok(Self {
            region: region.unwrap_or(DEFAULT_REGION.into()),
            endpoint: if is_ignored { None } else { endpoint },
        })
    }

    /// The URL of a folder in a bucket. The bucket is part of the path, which every store takes.
    pub fn url(&self, bucket: &str, folder: &str) -> Result<Url, String> {
        let endpoint = match &self.endpoint {
            Some(endpoint) if endpoint.contains("://") => endpoint.trim_end_matches('/').into(),
            Some(host) => format!("https://{}", host.trim_end_matches('/')),
            None if self.region.starts_with("cn-") => {
                format!("https://s3.{}.amazonaws.com.cn", self.region)
            }
            None => format!("https://s3.{}.amazonaws.com", self.region),
        };
        Url::parse(&format!("{endpoint}/{bucket}{folder}"))
            .map_err(|cause| format!("its endpoint is no URL: {cause}"))
    }
}

/// One setting in the config file.
struct ConfigLine<'a> {
    /// The last key without a value before it, as `s3 =`.
    group: &'a str,
    key: &'a str,
    value: &'a str,
}

/// The settings of each section whose name consists of these words.
fn section_lines<'a>(file: &'a Ini, words: &[&str]) -> Vec<ConfigLine<'a>> {
    let is_wanted = |name: &str| name.split_whitespace().eq(words.iter().copied());
    let mut lines = Vec::new();
    for (_, section) in file.iter().filter(|(name, _)| name.is_some_and(is_wanted)) {
        let mut group = "";
        for (key, value) in section {
            let value = value.split(" #").next().unwrap_or_default().trim();
            if value.is_empty() {
                group = key;
            } else {
                lines.push(ConfigLine { group, key, value });
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONFIG: &str = "[default]\r\nregion = eu-west-1 # near\r\n[profile own]\n\
        endpoint_url = http://own:1\n[profile both]\nendpoint_url = http://own:1\n\
        services = mine\n[services mine]\nsts =\n  endpoint_url = http://sts\n\
        s3 =\n  endpoint_url = http://s3:2/\n";

    fn url(variables: &str) -> String {
        let variable = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
        };
        AwsSettings::read(CONFIG, variable)
            .unwrap()
            .url("b", "/c")
            .unwrap()
            .into()
    }

    #[test]
    fn follows_the_documented_order() {
        assert_eq!(url(""), "https://s3.eu-west-1.amazonaws.com/b/c");
        assert_eq!(
            url("AWS_REGION=cn-north-1"),
            "https://s3.cn-north-1.amazonaws.com.cn/b/c"
        );
        assert_eq!(url("AWS_PROFILE=own"), "http://own:1/b/c");
        assert_eq!(url("AWS_PROFILE=both"), "http://s3:2/b/c");
        assert_eq!(
            url("AWS_PROFILE=both AWS_ENDPOINT_URL=http://all"),
            "http://all/b/c"
        );
        assert_eq!(
            url("AWS_ENDPOINT_URL=http://all AWS_ENDPOINT_URL_S3=one"),
            "https://one/b/c"
        );
        let ignoring = "AWS_PROFILE=own AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=True";
        assert_eq!(url(ignoring), "https://s3.us-east-1.amazonaws.com/b/c");
    }
}
