//! Advice for a misspelt name.

/// Suggests the nearest of `known` to a misspelt word. Lists them all if none is near.
pub fn suggest<S: AsRef<str>>(word: &str, known: &[S]) -> String {
    let similarity =
        |other: &str| strsim::jaro_winkler(&word.to_lowercase(), &other.to_lowercase());
    let names = || known.iter().map(AsRef::as_ref);
    match names().max_by(|a, b| similarity(a).total_cmp(&similarity(b))) {
        Some(nearest) if similarity(nearest) > 0.84 => format!("did you mean `{nearest}`?"),
        Some(_) => format!("use one of: {}", names().take(60).collect::<Vec<_>>().join(", ")),
        None => "remove it".to_owned(),
    }
}
