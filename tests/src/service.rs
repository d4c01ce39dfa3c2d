//! A throwaway HTTP service on loopback that records what arrives and can misbehave.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio_rustls::rustls::{self, ServerConfig};

#[derive(Debug, Clone)]
pub struct Request {
    /// How many arrived before it.
    pub number: usize,
    pub at: Instant,
    pub method: String,
    /// The path and query as they were sent.
    pub target: String,
    pub path: String,
    pub params: Vec<(String, String)>,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    /// The first value of a URL parameter, or nothing.
    pub fn param(&self, name: &str) -> &str {
        self.params.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
            .map_or("", |(_, value)| value)
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

#[derive(Clone)]
pub enum Reply {
    Http {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    /// No answer until the client gives up.
    Hang,
    /// The connection is closed with no answer.
    Reset,
}

impl Reply {
    pub fn status(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self::Http { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(body: Value) -> Self {
        Self::status(200, body.to_string())
    }

    /// Hits as Solr gives them.
    pub fn solr(ids: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        let docs: Vec<_> = ids.into_iter().map(|id| json!({ "id": id.into() })).collect();
        Self::json(json!({ "response": { "docs": docs } }))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        if let Self::Http { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }
}

type Handler = Box<dyn Fn(&Request) -> Reply + Send + Sync>;

struct Shared {
    handler: Handler,
    tls: Option<Arc<ServerConfig>>,
    log: Mutex<Log>,
    arrived: Condvar,
}

#[derive(Default)]
struct Log {
    requests: Vec<Request>,
    sockets: Vec<TcpStream>,
    in_flight: usize,
    most_in_flight: usize,
    is_stopped: bool,
}

/// Each connection has a thread, so a handler may block.
pub struct Service {
    address: SocketAddr,
    shared: Arc<Shared>,
    listener: Option<JoinHandle<()>>,
}

impl Service {
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::new(Box::new(handler), None)
    }

    /// HTTPS, with the PEM certificate of the private CA that signed for it.
    pub fn start_tls(
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> (Self, String) {
        let mut authority = rcgen::CertificateParams::default();
        authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        authority.distinguished_name.push(rcgen::DnType::CommonName, "test authority");
        let authority =
            rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
                .unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let certificate = rcgen::CertificateParams::new(["127.0.0.1".to_owned()])
            .unwrap()
            .signed_by(&key, &authority)
            .unwrap();
        let key = rustls::pki_types::PrivateKeyDer::Pkcs8(key.serialize_der().into());
        let tls = ServerConfig::builder_with_provider(
            rustls::crypto::aws_lc_rs::default_provider().into(),
        )
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], key)
        .unwrap();
        (Self::new(Box::new(handler), Some(Arc::new(tls))), authority.pem())
    }

    /// HTTPS, set up by the caller.
    pub fn start_with_tls(
        handler: impl Fn(&Request) -> Reply + Send + Sync + 'static,
        tls: ServerConfig,
    ) -> Self {
        Self::new(Box::new(handler), Some(Arc::new(tls)))
    }

    fn new(handler: Handler, tls: Option<Arc<ServerConfig>>) -> Self {
        let shared =
            Arc::new(Shared { handler, tls, log: Mutex::default(), arrived: Condvar::new() });
        let mut service = Self { address: ([127, 0, 0, 1], 0).into(), shared, listener: None };
        service.restart();
        service
    }

    /// Listens again where it did before `stop`.
    pub fn restart(&mut self) {
        let listener = TcpListener::bind(self.address).unwrap();
        self.address = listener.local_addr().unwrap();
        let shared = self.shared.clone();
        shared.log.lock().unwrap().is_stopped = false;
        self.listener = Some(std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let mut log = shared.log.lock().unwrap();
                if log.is_stopped {
                    return;
                }
                _ = socket.set_nodelay(true);
                log.sockets.extend(socket.try_clone());
                let shared = shared.clone();
                std::thread::spawn(move || {
                    _ = match shared.tls.clone() {
                        Some(tls) => shared.serve(rustls::StreamOwned::new(
                            rustls::ServerConnection::new(tls).unwrap(),
                            &socket,
                        )),
                        None => shared.serve(&socket),
                    };
                    _ = socket.shutdown(Shutdown::Both);
                });
            }
        }));
    }

    /// Cuts every connection and refuses new ones.
    pub fn stop(&mut self) {
        let Some(listener) = self.listener.take() else { return };
        let mut log = self.shared.log.lock().unwrap();
        log.is_stopped = true;
        log.sockets.drain(..).for_each(|socket| _ = socket.shutdown(Shutdown::Both));
        drop(log);
        _ = TcpStream::connect(self.address);
        listener.join().unwrap();
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    /// `http://127.0.0.1:port`
    pub fn url(&self) -> String {
        format!("{}://{}", if self.shared.tls.is_some() { "https" } else { "http" }, self.address)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.log.lock().unwrap().requests.clone()
    }

    pub fn count(&self) -> usize {
        self.shared.log.lock().unwrap().requests.len()
    }

    /// The most requests that were in the handler at once.
    pub fn most_in_flight(&self) -> usize {
        self.shared.log.lock().unwrap().most_in_flight
    }

    pub fn forget_most_in_flight(&self) {
        self.shared.log.lock().unwrap().most_in_flight = 0;
    }

    pub fn wait_for(&self, count: usize) {
        let log = self.shared.log.lock().unwrap();
        let (log, _) = self
            .shared
            .arrived
            .wait_timeout_while(log, Duration::from_secs(120), |log| log.requests.len() < count)
            .unwrap();
        let arrived = log.requests.len();
        drop(log);
        assert!(arrived >= count, "only {arrived} of {count} requests arrived");
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Shared {
    fn serve(&self, socket: impl Read + Write) -> io::Result<()> {
        let mut socket = BufReader::new(socket);
        loop {
            let mut request = read_request(&mut socket)?;
            let mut log = self.log.lock().unwrap();
            request.number = log.requests.len();
            log.requests.push(request.clone());
            log.in_flight += 1;
            log.most_in_flight = log.most_in_flight.max(log.in_flight);
            drop(log);
            self.arrived.notify_all();
            let reply = (self.handler)(&request);
            self.log.lock().unwrap().in_flight -= 1;
            match reply {
                Reply::Reset => return Ok(()),
                Reply::Hang => return socket.read_to_end(&mut Vec::new()).map(drop),
                Reply::Http { status, headers, body } => {
                    let headers: String = headers
                        .iter()
                        .map(|(name, value)| format!("{name}: {value}\r\n"))
                        .collect();
                    let head = format!(
                        "HTTP/1.1 {status} Status\r\ncontent-length: {}\r\n{headers}\r\n",
                        body.len()
                    );
                    socket.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
                    socket.get_mut().flush()?;
                }
            }
        }
    }
}

fn read_request(socket: &mut impl BufRead) -> io::Result<Request> {
    let head: Vec<_> =
        socket.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let first: Vec<_> = head.first().map(|line| line.split(' ').collect()).unwrap_or_default();
    let [method, target, _] = first[..] else { return Err(io::ErrorKind::UnexpectedEof.into()) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = head[1..].iter().filter_map(|line| line.split_once(':'));
    let mut request = Request {
        number: 0,
        at: Instant::now(),
        method: method.to_owned(),
        target: target.to_owned(),
        path: path.to_owned(),
        params: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers: headers
            .map(|(name, value)| (name.to_lowercase(), value.trim().to_owned()))
            .collect(),
        body: String::new(),
    };
    socket
        .take(request.header("content-length").parse().unwrap_or(0))
        .read_to_string(&mut request.body)?;
    Ok(request)
}
