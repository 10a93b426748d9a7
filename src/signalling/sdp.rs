//! Rewrites another peer's session descriptions and candidates from the few values that a data channel needs.
//!
//! `matchbox_socket` panics on one that its WebRTC stack rejects.

use std::net::IpAddr;

/// Candidates that are taken for one connection.
pub const CANDIDATES: usize = 32;

fn is_ice_text(text: &str, least: usize, most: usize) -> bool {
    (least..=most).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"+/".contains(&it))
}

/// A well-formed offer or answer with the keys and candidates of `sdp`, if it has usable keys.
pub fn description(sdp: &str, offer: bool) -> Option<String> {
    let attributes = || sdp.lines().filter_map(|line| line.trim().strip_prefix("a="));
    let find = |name: &str| attributes().find_map(|line| line.strip_prefix(name));
    let user = find("ice-ufrag:").filter(|it| is_ice_text(it, 4, 256))?;
    let password = find("ice-pwd:").filter(|it| is_ice_text(it, 22, 256))?;
    let is_byte = |pair: &str| pair.len() == 2 && pair.bytes().all(|digit| digit.is_ascii_hexdigit());
    let fingerprint = find("fingerprint:sha-256 ").filter(|it| it.len() == 95 && it.split(':').all(is_byte))?;
    let setup = if offer { "actpass" } else { find("setup:").filter(|it| ["active", "passive"].contains(it))? };
    let candidates = attributes().filter_map(candidate).take(CANDIDATES).map(|line| format!("a={line}\r\n"));
    let head = format!(
        "v=0\r\no=- 1 1 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\na=group:BUNDLE 0\r\n\
         m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na=mid:0\r\na=sctp-port:5000\r\n\
         a=ice-options:trickle\r\na=ice-ufrag:{user}\r\na=ice-pwd:{password}\r\n\
         a=fingerprint:sha-256 {fingerprint}\r\na=setup:{setup}\r\n"
    );
    Some(head + &candidates.collect::<String>())
}

/// A well-formed `candidate:` line for the same address, if it is one that can carry UDP.
pub fn candidate(line: &str) -> Option<String> {
    let words: Vec<_> = line.strip_prefix("candidate:")?.split(' ').take(8).collect();
    let [foundation, "1", protocol, priority, address, port, "typ", kind] = words[..] else { return None };
    let address = match address.parse::<IpAddr>() {
        Ok(ip) if !ip.to_canonical().is_unspecified() && !ip.to_canonical().is_multicast() => ip.to_string(),
        Ok(_) => return None,
        // Browsers hide their local addresses behind multicast DNS. Any other name would be looked up.
        Err(_) => {
            let is_hidden =
                |name: &&str| name.len() == 36 && name.bytes().all(|it| it.is_ascii_hexdigit() || it == b'-');
            format!("{}.local", address.strip_suffix(".local").filter(is_hidden)?)
        }
    };
    let related = match kind {
        "host" => "",
        "srflx" | "prflx" | "relay" if !address.ends_with(".local") => " raddr 0.0.0.0 rport 0",
        _ => return None,
    };
    let priority = priority.parse::<i32>().ok().filter(|&it| it > 0)?;
    // Browsers refuse most of the low ports.
    let port = port.parse::<u16>().ok().filter(|&it| it >= 1024)?;
    (is_ice_text(foundation, 1, 32) && protocol.eq_ignore_ascii_case("udp"))
        .then(|| format!("candidate:{foundation} 1 udp {priority} {address} {port} typ {kind}{related}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HIDDEN: &str = "candidate:7 1 udp 2113937151 0b3c6c0e-8d52-4b0e-9a51-3f1f3a9d7c11.local 50000 typ host";

    fn sample() -> String {
        let fingerprint = ["AB"; 32].join(":");
        format!(
            "v=0\na=fingerprint:sha-256 {fingerprint}\nm=video 9 RTP/AVP 96\na=ice-ufrag:abcd\n\
             a=ice-pwd:0123456789abcdef+/0123\na=setup:active\na={HIDDEN} generation 0\n\
             a=candidate:8 1 tcp 5 10.0.0.1 9 typ host tcptype active\n"
        )
    }

    #[test]
    fn a_description_keeps_its_keys_and_usable_candidates_and_nothing_else() {
        let answer = description(&sample(), false).unwrap();
        assert!(
            answer.ends_with(&format!("a=setup:active\r\na={HIDDEN}\r\n")) && !answer.contains("video"),
            "{answer}"
        );
        assert_eq!(description(&answer, false).unwrap(), answer);
        assert!(description(&sample(), true).unwrap().contains("a=setup:actpass"));
        for (good, bad) in
            [("abcd\n", "abc\n"), ("+/", "+ "), ("AB:AB", "AB:XB"), ("sha-256", "md5"), (":active", ":actpass")]
        {
            assert_eq!(description(&sample().replace(good, bad), false), None, "{bad}");
        }
    }

    #[test]
    fn a_candidate_that_a_browser_would_throw_on_is_left_out() {
        let relay = "candidate:9 1 UDP 16777215 2001:db8::1 4000 typ relay raddr 10.0.0.1 rport 5";
        assert_eq!(
            candidate(relay).unwrap(),
            "candidate:9 1 udp 16777215 2001:db8::1 4000 typ relay raddr 0.0.0.0 rport 0"
        );
        for (good, bad) in
            [("4000", "53"), ("2001:db8::1", "::"), ("2001:db8::1", "example.org"), (" 1 ", " 2 "), ("relay", "x")]
        {
            assert_eq!(candidate(&relay.replace(good, bad)), None, "{bad}");
        }
    }
}
