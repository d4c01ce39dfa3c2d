//! Serves saved rankings for `tests/benches/search`, which builds this file alone with rustc.
//!
//! Usage: `saved-rankings FILE NAME=VALUE,VALUE,...`
//!
//! FILE holds thirty hits for each combination of the named parameters' values, the last varying
//! fastest. A hit is an `i16` id, negative for none, and an `f32` score, both little-endian. A search
//! with `rows` is answered as Solr would, and any other with ten ids. `/count` gives the searches
//! since it was last asked.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};

const HIT_BYTES: usize = 6;
const RANKING_BYTES: usize = 30 * HIT_BYTES;

struct Rankings {
    bytes: Vec<u8>,
    parameters: Vec<(String, Vec<String>)>,
    searches: AtomicU64,
}

fn parameter<'a>(query_string: &'a str, name: &str) -> Option<&'a str> {
    query_string.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

impl Rankings {
    fn hits(&self, query_string: &str) -> Option<Vec<(i16, f32)>> {
        let mut place = 0;
        for (name, values) in &self.parameters {
            let asked = parameter(query_string, name)?;
            place = place * values.len() + values.iter().position(|value| value == asked)?;
        }
        let ranking = self.bytes.chunks(RANKING_BYTES).nth(place)?;
        let hit = |it: &[u8]| {
            (i16::from_le_bytes([it[0], it[1]]), f32::from_le_bytes([it[2], it[3], it[4], it[5]]))
        };
        Some(ranking.chunks(HIT_BYTES).map(hit).filter(|(id, _)| *id >= 0).collect())
    }

    fn answer(&self, target: &str) -> Option<String> {
        if target == "/count" {
            return Some(self.searches.swap(0, Ordering::SeqCst).to_string());
        }
        self.searches.fetch_add(1, Ordering::SeqCst);
        let query_string = target.strip_prefix("/select?")?;
        let hits = self.hits(query_string)?.into_iter();
        let Some(rows) = parameter(query_string, "rows") else {
            let ids = Vec::from_iter(hits.take(10).map(|(id, _)| format!("\"{id}\"")));
            return Some(format!(r#"{{"ids":[{}]}}"#, ids.join(",")));
        };
        let docs = hits
            .take(rows.parse().ok()?)
            .map(|(id, score)| format!(r#"{{"id":"{id}","score":{score}}}"#));
        Some(format!(r#"{{"response":{{"docs":[{}]}}}}"#, Vec::from_iter(docs).join(",")))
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
