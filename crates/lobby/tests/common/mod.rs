//! A real lobby process on loopback, and clients that speak its protocol.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use tickback::signalling::{Access, Build, ClientId, Hello, Plan, Refusal, Secret, Terms, ToClient, ToLobby, Wish};
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

pub struct Lobby {
    pub child: Child,
    pub address: SocketAddr,
    log: Option<JoinHandle<String>>,
}

pub struct Client {
    pub socket: WebSocket<TcpStream>,
    pub hello: Hello,
}

pub fn command(options: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickback-lobby"));
    command.args(options.split_whitespace()).env_remove("TICKBACK_TURN_SECRET");
    command
}

/// A new client's, for one seat.
pub fn hello(wish: Wish) -> Hello {
    static CLIENTS: AtomicU64 = AtomicU64::new(0);
    let build = Build { game: "game".into(), version: 1, engine: "1 native".into() };
    Hello { secret: Secret(CLIENTS.fetch_add(1, Ordering::Relaxed).into()), build, seats: 1, wish }
}

pub fn open(access: Access, mode: &str, size: u8) -> Hello {
    hello(Wish::Open(access, Terms { mode: mode.into(), size }))
}

impl Lobby {
    pub fn start(options: &str) -> Lobby {
        let mut child = command(options).args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let address = (&mut log).lines().find_map(|line| line.unwrap().split_once("listening on ")?.1.parse().ok());
        let log = std::thread::spawn(move || std::io::read_to_string(log).unwrap());
        Lobby { child, address: address.expect("the lobby starts"), log: Some(log) }
    }

    /// A connection that has said nothing yet.
    pub fn dial(&self, hello: Hello, route: &str, forwarded_for: Option<&str>) -> Client {
        let stream = TcpStream::connect(self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(20))).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut request = format!("ws://{}{route}", self.address).into_client_request().unwrap();
        request.headers_mut().extend(forwarded_for.map(|it| ("x-forwarded-for".parse().unwrap(), it.parse().unwrap()))
            as Option<(tungstenite::http::HeaderName, _)>);
        let config = WebSocketConfig::default().read_buffer_size(1024);
        Client { socket: tungstenite::client::client_with_config(request, stream, Some(config)).unwrap().0, hello }
    }

    pub fn greet_from(&self, hello: Hello, forwarded_for: Option<&str>) -> Client {
        let mut client = self.dial(hello.clone(), &hello.route(), forwarded_for);
        client.say(&ToLobby::Hello(hello));
        client
    }

    pub fn greet(&self, hello: Hello) -> Client {
        self.greet_from(hello, None)
    }

    /// The whole response.
    pub fn get(&self, path: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(self.address).unwrap(), String::new());
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// Asks it to shut down, and returns whether it did so in order, and its log.
    pub fn stop(mut self) -> (bool, String) {
        assert!(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap().success());
        (self.child.wait().unwrap().success(), self.log.take().unwrap().join().unwrap())
    }
}

impl Drop for Lobby {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Client {
    pub fn id(&self) -> ClientId {
        self.hello.secret.id()
    }

    /// The lobby may have hung up already, with a refusal that is still to be read.
    pub fn say(&mut self, message: &ToLobby) {
        let _ = self.socket.send(Message::text(serde_json::to_string(message).unwrap()));
    }

    /// The next message but a beat, or `None` once the lobby has closed the connection.
    pub fn hear(&mut self) -> Option<ToClient> {
        loop {
            match self.socket.read().unwrap() {
                Message::Close(_) => return None,
                message => match serde_json::from_str(message.to_text().unwrap()).unwrap() {
                    ToClient::Beat => self.say(&ToLobby::Beat),
                    message => return Some(message),
                },
            }
        }
    }

    /// The room when it is next announced.
    #[track_caller]
    pub fn room(&mut self) -> Plan {
        match self.hear() {
            Some(ToClient::Ice(_)) => self.room(),
            Some(ToClient::Room(plan, _)) => plan,
            other => panic!("no room, but {other:?}"),
        }
    }

    #[track_caller]
    pub fn started(&mut self) -> Plan {
        std::iter::repeat_with(|| self.room()).find(|plan| !plan.founders.is_empty()).unwrap()
    }

    #[track_caller]
    pub fn refusal(&mut self) -> Refusal {
        let refusal = |message| if let ToClient::Refused(refusal) = message { Some(refusal) } else { None };
        std::iter::from_fn(|| self.hear()).find_map(refusal).expect("a refusal")
    }
}
