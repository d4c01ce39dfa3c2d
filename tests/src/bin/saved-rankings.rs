//! Serves saved rankings for `tests/benches/search`, which builds this file alone with rustc.
//!
//! Usage: `saved-rankings FILE NAME=VALUE,VALUE,...`
//!
//! FILE holds ten little-endian `i16` ids, negative for none, for each combination of the named
//! parameters' values, the last varying fastest. `/count` gives the searches since it was last asked.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};

const RANKING_BYTES: usize = 20;

struct Rankings {
    bytes: Vec<u8>,
    parameters: Vec<(String, Vec<String>)>,
    searches: AtomicU64,
}

impl Rankings {
    fn ids(&self, query_string: &str) -> Option<Vec<String>> {
        let mut place = 0;
        for (name, values) in &self.parameters {
            let mut pairs = query_string.split('&').filter_map(|pair| pair.split_once('='));
            let (_, asked) = pairs.find(|(other, _)| other == name)?;
            place = place * values.len() + values.iter().position(|value| value == asked)?;
        }
        let ranking = self.bytes.chunks(RANKING_BYTES).nth(place)?;
        let ids = ranking.chunks(2).map(|id| i16::from_le_bytes([id[0], id[1]]));
        Some(ids.filter(|id| *id >= 0).map(|id| format!("\"{id}\"")).collect())
    }

    fn answer(&self, target: &str) -> Option<String> {
        if target == "/count" {
            return Some(self.searches.swap(0, Ordering::SeqCst).to_string());
        }
        self.searches.fetch_add(1, Ordering::SeqCst);
        let ids = self.ids(target.strip_prefix("/select?")?)?;
        Some(format!("{{\"ids\":[{}]}}", ids.join(",")))
    }

    fn serve(&self, mut socket: &TcpStream) -> io::Result<()> {
        socket.set_nodelay(true)?;
        let mut lines = BufReader::new(socket).lines().map_while(Result::ok);
        while let Some(first) = lines.next() {
            lines.find(String::is_empty);
            let body = first.split(' ').nth(1).and_then(|target| self.answer(target));
            let status = if body.is_some() { "200 OK" } else { "404 Not Found" };
            let body = body.unwrap_or_default();
            let response =
                format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
            socket.write_all(response.as_bytes())?;
        }
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let mut arguments = std::env::args().skip(1);
    let bytes = std::fs::read(arguments.next().expect("a file of rankings"))?;
    let parameter = |argument: String| {
        let (name, values) = argument.split_once('=').expect("NAME=VALUE,VALUE,...");
        // `%` is the one character in the grids' values that a URL escapes.
        (name.to_owned(), values.split(',').map(|value| value.replace('%', "%25")).collect())
    };
    let rankings =
        &Rankings { bytes, parameters: arguments.map(parameter).collect(), searches: 0.into() };
    let listener = TcpListener::bind("127.0.0.1:0")?;
    println!("http://{}", listener.local_addr()?);
    std::thread::scope(|scope| {
        for socket in listener.incoming().flatten() {
            scope.spawn(move || rankings.serve(&socket));
        }
    });
    Ok(())
}
