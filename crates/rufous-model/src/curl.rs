//! A request as a shell command, ready to paste.

use crate::{Element, Method, Plan};

/// Returns a curl command for each source that the element asks.
pub fn curl_command(plan: &Plan, element: Element) -> String {
    let commands = plan.sources_of(element).map(|source| {
        let (name, command) = (&plan.sources[source].name, source_command(plan, element, source));
        // Special characters are removed, since not every shell treats a pasted `#` line as a
        // comment.
        let name = name.replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), " ");
        if name.is_empty() { command } else { format!("# {name}\n{command}") }
    });
    commands.collect::<Vec<_>>().join("\n")
}

/// Builds the command for one source. Secrets appear as shell variables: the job's own variable, or
/// a made-up name if the job holds the value inline.
fn source_command(plan: &Plan, element: Element, source: usize) -> String {
    let request = plan.request(element, source, None);
    let replica = &plan.target(source, element.setting).1.replicas[0];
    let quote = |text: &str| {
        let mut quoted = format!("'{}'", text.replace('\'', r"'\''"));
        // Only the job's own variables expand, and only if no query spells one out.
        let occurs_in_query = |marker: &str| {
            let query = &plan.queries[element.query as usize];
            [query.text.as_str(), &query.id]
                .into_iter()
                .chain(query.columns.iter().map(|value| &**value))
                .any(|text| text.contains(marker))
                || plan.annotations.texts_of(element.query).any(|text| text.contains(marker))
        };
        for name in plan.secrets.iter().filter(|name| !occurs_in_query(&format!("${{{name}}}"))) {
            let variable = format!("'\"${{{}}}\"'", name.replace("inline-", "SECRET_"));
            quoted = quoted
                .replace(&format!("${{{name}}}"), &variable)
                .replace(&format!("%24%7B{name}%7D"), &variable);
        }
        if quoted.starts_with("''\"") {
            quoted.drain(..2);
        }
        quoted.strip_suffix("\"''").map(|start| format!("{start}\"")).unwrap_or(quoted)
    };

    let base = replica.shown_base();
    let mut words = vec![format!("curl -g {}", quote(&(base + &request.path_and_query)))];
    match (request.method, &request.body) {
        (Method::Get, Some(_)) => words.push("-X GET".to_owned()),
        (Method::Post, None) => words.push("-X POST".to_owned()),
        _ => {}
    }
    if let Some((user, password)) = &replica.basic_auth {
        words.push(format!(
            "-u {}",
            quote(&format!("{}:{}", user.fill_secrets(None), password.fill_secrets(None)))
        ));
    }
    let service = &plan.sources[source];
    if let Some(certificate) = &service.transport.client_certificate {
        let key = match &certificate.key_file {
            Some(file) => quote(file),
            None => format!(
                "<(printenv {})",
                certificate.key.fill_secrets(None).trim_matches(['$', '{', '}'])
            ),
        };
        words.push(format!("--cert {} --key {key}", quote(&certificate.file)));
    }
    if let Some(login) = &service.transport.aws {
        let login = login.map(|value| value.fill_secrets(None));
        let scope = quote(&format!("aws:amz:{}:{}", login.region, login.service));
        let keys = quote(&format!("{}:{}", login.access_key_id, login.secret_access_key));
        words.push(format!("--aws-sigv4 {scope} -u {keys}"));
        if let Some(token) = login.session_token {
            words.push(format!("-H {}", quote(&format!("x-amz-security-token: {token}"))));
        }
    }
    words.extend(
        request
            .headers
            .iter()
            .map(|(name, value)| format!("-H {}", quote(&format!("{name}: {value}")))),
    );
    words.extend(request.body.iter().map(|body| format!("--data-raw {}", quote(body))));
    words.join(" \\\n  ")
}
