//! Reads a request as people paste it: a URL, a curl command, or a method and URL above a body.

use rufous_model::Diagnostic;

/// Options that take a value, which says nothing about the request.
const IDLE_WITH_VALUE: [&str; 10] = [
    "-o",
    "--output",
    "-m",
    "--max-time",
    "--connect-timeout",
    "-A",
    "--user-agent",
    "-e",
    "--referer",
    "-w",
];
const IDLE: [&str; 9] = [
    "--compressed",
    "--silent",
    "--show-error",
    "--globoff",
    "--location",
    "--verbose",
    "--include",
    "--fail",
    "--insecure",
];
const IDLE_LETTERS: &str = "sSgLvifk";

#[derive(Debug, Default)]
pub(super) struct RawRequest {
    pub url: String,
    pub method: Option<String>,
    pub headers: Vec<(String, String)>,
    /// `user:password`.
    pub login: Option<String>,
    pub body: Option<String>,
}

pub(super) fn parse(pasted: &str) -> Result<RawRequest, Diagnostic> {
    let pasted = pasted.trim().trim_start_matches("$ ");
    let (first, rest) = pasted.split_once(char::is_whitespace).unwrap_or((pasted, ""));
    let request = match first {
        "curl" | "curl.exe" => command(rest)?,
        "GET" | "POST" => {
            let (url, body) = rest.trim().split_once('\n').unwrap_or((rest, ""));
            let body = Some(body.trim().to_owned()).filter(|body| !body.is_empty());
            RawRequest {
                url: url.trim().to_owned(),
                method: Some(first.to_owned()),
                body,
                ..RawRequest::default()
            }
        }
        _ => RawRequest { url: pasted.to_owned(), ..RawRequest::default() },
    };
    let host = request.url.split(['/', '?']).next().unwrap_or_default();
    let has_host = host.contains([':', '.']) || host == "localhost";
    if !has_host || host.contains(char::is_whitespace) || request.url.contains('\n') {
        return Err(Diagnostic::new("this has no address with a host").fix(
            "paste a whole URL, such as http://localhost:9200/products/_search, or a curl command",
        ));
    }
    Ok(request)
}

fn command(arguments: &str) -> Result<RawRequest, Diagnostic> {
    let has_other_quoting = arguments.contains(" $'") || arguments.contains("^\"");
    let words = shlex::split(&arguments.replace("\r\n", "\n").replace("\\\n", " "));
    let Some(words) = words.filter(|_| !has_other_quoting) else {
        return Err(Diagnostic::new("the command's quotes cannot be read").fix(
            "close every quote, and use plain single or double ones, as a POSIX shell takes them",
        ));
    };
    let (mut request, mut data, mut is_data_in_url) = (RawRequest::default(), Vec::new(), false);
    let mut words = words.iter().map(String::as_str).take_while(|word| !matches!(*word, "|" | ">"));
    while let Some(word) = words.next() {
        let is_short = word.starts_with('-') && !word.starts_with("--");
        if IDLE.contains(&word) || (is_short && word[1..].chars().all(|c| IDLE_LETTERS.contains(c)))
        {
            continue;
        }
        let (option, attached) =
            word.split_at_checked(2).filter(|_| is_short).unwrap_or((word, ""));
        let mut value = || {
            let given = if attached.is_empty() { words.next() } else { Some(attached) };
            let missing = || {
                Diagnostic::new(format!("curl's option {option} has no value"))
                    .fix("paste the whole command")
            };
            given.map(str::to_owned).ok_or_else(missing)
        };
        match option {
            "-X" | "--request" => request.method = Some(value()?.to_uppercase()),
            "-H" | "--header" => {
                let header = value()?;
                let (name, text) = header.split_once(':').unwrap_or((&header, ""));
                request.headers.push((name.trim().to_owned(), text.trim().to_owned()));
            }
            "-b" | "--cookie" => request.headers.push(("Cookie".to_owned(), value()?)),
            "-u" | "--user" => request.login = Some(value()?),
            "-d" | "--data" | "--data-raw" | "--data-binary" | "--json" => data.push(value()?),
            "--data-urlencode" => data.push(encoded_pair(&value()?)),
            "-G" | "--get" => is_data_in_url = true,
            "--url" => request.url = value()?,
            _ if IDLE_WITH_VALUE.contains(&option) => _ = value()?,
            _ if option.starts_with('-') => {
                return Err(Diagnostic::new(format!("curl's option {option} has no place here"))
                    .fix("remove it; certificates go into the job file, as `caFile` and `clientCert`"));
            }
            _ => word.clone_into(&mut request.url),
        }
    }
    if data.iter().any(|it| it.starts_with('@')) {
        return Err(Diagnostic::new("the command reads its body from a file")
            .fix("put the file's text in place of its name"));
    }
    if is_data_in_url {
        request.url += if request.url.contains('?') { "&" } else { "?" };
        request.url += &data.join("&");
    } else if !data.is_empty() {
        request.body = Some(data.join("&"));
    }
    Ok(request)
}

fn encoded_pair(pair: &str) -> String {
    let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
    form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish()
}
