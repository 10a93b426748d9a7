//! Room codes, and the links that carry them.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, text};

/// A room's name and its only key: the lobby's shard and 100 random bits, as in `a-k3v9q-7hwma-x2tre-c8npd`.
///
/// Parsing takes a code in any letter case, or a link that ends in `#` and a code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RoomCode(String);

impl RoomCode {
    /// A new code. A shard's name is 1 to 8 letters and digits.
    #[doc(hidden)]
    pub fn generate(shard: &str) -> Result<RoomCode, Error> {
        format!("{shard}-{}", crate::generate_password()?).parse()
    }

    #[doc(hidden)]
    pub fn shard(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }
}

impl FromStr for RoomCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<RoomCode, Error> {
        let code = text.rsplit('#').next().unwrap_or_default().trim();
        let fits = |(at, part): (usize, &str)| {
            part.bytes().all(|byte| byte.is_ascii_alphanumeric())
                && if at == 0 { (1..=8).contains(&part.len()) } else { part.len() == 5 }
        };
        if code.splitn(6, '-').count() == 5 && code.split('-').enumerate().all(fits) {
            return Ok(RoomCode(code.to_ascii_lowercase()));
        }
        // One that is nearly right gives the room away, so only its start is quoted.
        let start = code.char_indices().nth(8).map_or(code.into(), |(at, _)| format!("{}...", &code[..at]));
        let problem =
            format!("{} is not a room's code, which looks like a-k3v9q-7hwma-x2tre-c8npd", text::quote(&start));
        Err(Error::Setting { name: "room", problem })
    }
}

impl TryFrom<String> for RoomCode {
    type Error = Error;

    fn try_from(text: String) -> Result<RoomCode, Error> {
        text.parse()
    }
}

impl fmt::Display for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Shows only the shard, since the rest is the room's key.
impl fmt::Debug for RoomCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RoomCode({}-..)", self.shard())
    }
}

/// Whether `text` is a name or an address, with or without a port.
pub(crate) fn is_host_and_port(text: &str) -> bool {
    let (host, port) = text.rsplit_once(':').filter(|_| !text.ends_with(']')).unwrap_or((text, "1"));
    let name =
        |label: &str| !label.is_empty() && label.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it));
    let v6 =
        host.strip_prefix('[').and_then(|it| it.strip_suffix(']')).is_some_and(|it| it.parse::<Ipv6Addr>().is_ok());
    let numeric = port.bytes().all(|byte| byte.is_ascii_digit());
    host.len() < 256 && (v6 || host.split('.').all(name)) && numeric && port.parse::<u16>().is_ok_and(|port| port > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signalling::Ice;

    #[test]
    fn a_code_is_read_from_a_link_or_as_it_was_pasted() {
        let code = RoomCode::generate("EU2").unwrap();
        assert_eq!(code.shard(), "eu2");
        assert_ne!(code, RoomCode::generate("eu2").unwrap());
        for text in [format!("https://example.org/play/#{code}"), format!(" {code}\r\n"), code.0.to_uppercase()] {
            assert_eq!(text.parse::<RoomCode>().unwrap(), code);
        }
        for text in ["", "abc", &code.0[..code.0.len() - 1], &format!("{code}-abcde"), &format!("../{code}")] {
            assert!(text.parse::<RoomCode>().unwrap_err().to_string().contains("is not a room's code"), "{text}");
        }
    }

    #[test]
    fn only_ice_servers_that_a_browser_takes_are_taken() {
        let fault = |url: &str, user: &str| {
            Ice { urls: vec![url.into()], username: user.into(), password: user.into() }.fault()
        };
        for url in ["stun:example.org", "stun:10.0.0.1:3478", "stun:[::1]", "turns:[::1]:443?transport=tcp"] {
            assert_eq!(fault(url, "user"), None, "{url}");
        }
        for url in
            ["example.org:3478", "stun://example.org", "stun:", "stun:a:0", "stun:a:99999", "stun:a?transport=udp"]
        {
            assert!(fault(url, "user").unwrap().contains("not of the form"), "{url}");
        }
        assert!(fault("turn:example.org", "").unwrap().contains("user name"));
    }
}
