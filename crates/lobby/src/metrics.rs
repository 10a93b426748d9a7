//! The lobby in figures, in Prometheus's text format.

use std::collections::BTreeMap;

use tickback::signalling::Refusal;

use crate::lobby::Books;
use crate::room::State;

#[derive(Default)]
pub struct Metrics {
    pub signals: u64,
    refusals: BTreeMap<String, u64>,
}

/// The variant's name alone, since the rest may quote a client's message, with its secret or its room's code.
pub fn reason(refusal: &Refusal) -> String {
    format!("{refusal:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase()
}

impl Metrics {
    pub fn count(&mut self, refusal: &Refusal) {
        *self.refusals.entry(reason(refusal)).or_default() += 1;
    }
}

pub fn render(Books { rooms, clients, metrics }: &Books) -> String {
    let single = |value: u64| vec![(String::new(), value)];
    let states = [State::Waiting, State::Playing, State::Finished]
        .map(|state| (format!("{{state=\"{state:?}\"}}").to_lowercase(), rooms.count(state) as u64));
    let refusals = metrics.refusals.iter().map(|(reason, &count)| (format!("{{reason=\"{reason}\"}}"), count));
    let families = [
        ("clients", "gauge", "Connected clients.", single(clients.total() as u64)),
        ("rooms", "gauge", "Rooms, by state.", states.to_vec()),
        ("starts_total", "counter", "Matches started.", single(rooms.starts)),
        ("signals_total", "counter", "WebRTC signals received.", single(metrics.signals)),
        ("refusals_total", "counter", "Clients turned away, by reason.", refusals.collect()),
    ];
    let mut out = String::new();
    for (name, kind, help, samples) in families {
        let name = format!("tickback_lobby_{name}");
        out += &format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        out.extend(samples.iter().map(|(labels, value)| format!("{name}{labels} {value}\n")));
    }
    out
}
