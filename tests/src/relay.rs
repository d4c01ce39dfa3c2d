//! A link between a worker and its coordinator that can be cut, and that keeps what the worker sent.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub struct Relay {
    pub address: String,
    is_cut: Arc<AtomicBool>,
    sent: Arc<Mutex<Vec<u8>>>,
}

impl Relay {
    pub fn to(coordinator: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            address: listener.local_addr().unwrap().to_string(),
            is_cut: Arc::default(),
            sent: Arc::default(),
        };
        let (coordinator, is_cut, sent) =
            (coordinator.to_owned(), relay.is_cut.clone(), relay.sent.clone());
        std::thread::spawn(move || {
            for worker in listener.incoming().flatten().filter(|_| !is_cut.load(Ordering::SeqCst)) {
                let Ok(coordinator) = TcpStream::connect(&coordinator) else { continue };
                for (from, to, kept) in
                    [(&worker, &coordinator, sent.clone()), (&coordinator, &worker, Arc::default())]
                {
                    let (from, to, is_cut) =
                        (from.try_clone().unwrap(), to.try_clone().unwrap(), is_cut.clone());
                    std::thread::spawn(move || pass_on(from, to, &is_cut, &kept));
                }
            }
        });
        relay
    }

    /// While it is cut, bytes vanish and neither side is told.
    pub fn set_cut(&self, is_cut: bool) {
        self.is_cut.store(is_cut, Ordering::SeqCst);
    }

    pub fn sent(&self) -> Vec<u8> {
        self.sent.lock().unwrap().clone()
    }
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, is_cut: &AtomicBool, kept: &Mutex<Vec<u8>>) {
    _ = to.set_nodelay(true);
    let (mut buffer, mut has_gap) = ([0; 16 << 10], false);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        has_gap |= is_cut.load(Ordering::SeqCst);
        if !has_gap {
            kept.lock().unwrap().extend(&buffer[..length]);
            _ = to.write_all(&buffer[..length]);
        }
    }
    if !has_gap {
        _ = to.shutdown(Shutdown::Both);
    }
}
