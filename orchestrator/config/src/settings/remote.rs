//! The remote cache's address and credentials. Setting values are saved and displayed, so none may
//! contain a secret, and no error message quotes text that could be one.

use std::time::Duration;

use gantry_base::remote_cache::{Address, RemoteCache};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;

use super::{Key, Settings, keys, types};
use crate::environment::REMOTE_HEADERS;

fn parse_address(text: &Located<&str>) -> Result<Address, Diagnostic> {
    if text.contains(['@', '?', '#']) {
        return Err(create_secret_error("`remote-cache` cannot contain a password or a query"));
    }
    let (scheme, rest) = text.split_once("://").unwrap_or_default();
    let (authority, instance) = rest.split_once('/').unwrap_or((rest, ""));
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !port.ends_with(']') => (host, port),
        _ => (authority, "0"),
    };
    let is_name_character =
        |character: char| character.is_ascii_alphanumeric() || "-._".contains(character);
    let is_host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(ipv6_address) => ipv6_address.parse::<std::net::Ipv6Addr>().is_ok(),
        None => !host.is_empty() && host.chars().all(is_name_character),
    };
    if !(matches!(scheme, "grpc" | "grpcs") && is_host && port.parse::<u16>().is_ok()) {
        return Err(Diagnostic::error(format!("`remote-cache` cannot be `{}`", text.value))
            .with_origin(&text.origin)
            .hint("write `grpcs://HOST:PORT/INSTANCE`, or `grpc://` to disable TLS"));
    }
    let (authority, instance) = (authority.into(), instance.trim_end_matches('/').into());
    Ok(Address { is_encrypted: scheme == "grpcs", authority, instance })
}

/// Rejects an invalid `value` of the setting `name` before it can be saved or displayed.
pub(super) fn validate_value(name: &str, value: &Located<&str>) -> Result<(), Diagnostic> {
    match name {
        _ if name == keys::REMOTE_CACHE.name() && !value.is_empty() => {
            parse_address(value).map(drop)
        }
        _ if name == keys::REMOTE_CACHE_HEADERS.name() && value.contains([':', '=']) => {
            Err(create_secret_error("`remote-cache-headers` takes the name of a file"))
        }
        _ if [keys::REMOTE_CACHE_CA.name(), keys::REMOTE_CACHE_IDENTITY.name()].contains(&name)
            && value.contains("-----BEGIN") =>
        {
            Err(Diagnostic::error(format!("`{name}` takes the name of a file")))
        }
        _ => Ok(()),
    }
}

pub(super) fn create_secret_error(message: &str) -> Diagnostic {
    Diagnostic::error(message).note("Settings and arguments are saved and shown.").hint(format!(
        "put lines such as `authorization: Bearer TOKEN` in the environment variable \
        {REMOTE_HEADERS}, or in a file that `remote-cache-headers` names"
    ))
}

impl Settings {
    pub fn get_remote_cache(&self) -> Result<Option<RemoteCache>, Diagnostic> {
        let Some(url) = self.get_text(keys::REMOTE_CACHE) else { return Ok(None) };
        let address = parse_address(&url)?;
        let file_headers = self.read_setting_file(keys::REMOTE_CACHE_HEADERS)?.unwrap_or_default();
        let variable_headers = self.environment.get(REMOTE_HEADERS).unwrap_or_default();
        let mut headers =
            parse_headers(&file_headers, "the file that `remote-cache-headers` names")?;
        for header in parse_headers(variable_headers, REMOTE_HEADERS)? {
            headers.retain(|(name, _)| *name != header.0);
            headers.push(header);
        }
        let read_tls_file = |name| match self.get_text(name).filter(|_| !address.is_encrypted) {
            None => self.read_setting_file(name),
            Some(file) => Err(Diagnostic::error(format!("`{name}` is for TLS, which is off"))
                .with_origin(&file.origin)
                .label(&url.origin, "has `grpc://`")
                .hint("write `grpcs://`")),
        };
        let timeout_seconds =
            self.get_count(keys::REMOTE_CACHE_TIMEOUT)?.map_or(1, |count| count.get().min(1 << 20));
        Ok(Some(RemoteCache {
            writes: self.is_enabled(keys::REMOTE_CACHE_WRITE),
            timeout: Duration::from_secs(timeout_seconds as u64),
            headers,
            authorities: read_tls_file(keys::REMOTE_CACHE_CA)?,
            identity: read_tls_file(keys::REMOTE_CACHE_IDENTITY)?,
            address,
        }))
    }

    fn read_setting_file(&self, name: Key<types::Text>) -> Result<Option<String>, Diagnostic> {
        let read_content = |file: Located<&str>| {
            std::fs::read_to_string(self.resolve_path(&file)).map_err(|error| {
                Diagnostic::error(format!("cannot read the file that `{name}` names: {error}"))
                    .hint(format!("`gantry explain {name}` shows where it is set"))
            })
        };
        self.get_text(name).map(read_content).transpose()
    }
}

fn parse_headers(text: &str, source: &str) -> Result<Vec<(String, String)>, Diagnostic> {
    let parse_header = |line: &str| {
        let (name, value) = line.split_at(line.find([':', '='])?);
        let (name, value) = (name.trim_end().to_ascii_lowercase(), value[1..].trim_start());
        let is_name = name
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-_.".contains(character));
        let is_text = value.chars().all(|character| matches!(character, ' '..='~'));
        (is_name && is_text && !name.is_empty() && !name.ends_with("-bin"))
            .then(|| (name, value.to_owned()))
    };
    let create_error = |line_number: usize| {
        Diagnostic::error(format!("line {line_number} of {source} is not a header"))
            .hint("write `NAME: VALUE` in ASCII, such as `authorization: Bearer TOKEN`")
    };
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
    let lines = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|(line, line_number)| parse_header(line).ok_or_else(|| create_error(line_number)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_address_with_optional_port_and_instance() {
        let parse = |text| parse_address(&Located::new(text, Default::default())).ok();
        for text in ["grpc://cache", "grpcs://a.example:443/team/main", "grpc://[::1]:1"] {
            assert_eq!(parse(text).unwrap().to_string(), text);
        }
        assert_eq!(parse("grpc://[::1]/main/").unwrap().instance, "main");
        for text in
            ["cache:1", "https://cache", "grpc://", "grpc://a:b", "grpc://a b", "grpc://::1"]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn parses_headers_with_bom_comments_and_crlf() {
        let text = "\u{feff}# for CI\r\nAuthorization: Bearer a=b \r\n\r\nx-key=c:d";
        let expected = [("authorization", "Bearer a=b"), ("x-key", "c:d")];
        assert_eq!(
            parse_headers(text, "").unwrap(),
            expected.map(|(name, value)| (name.into(), value.into()))
        );
        let message = parse_headers("a: b\nBearer s3cret==", "headers").unwrap_err().to_string();
        assert!(message.contains("line 2 of headers") && !message.contains("s3cret"), "{message}");
    }
}
