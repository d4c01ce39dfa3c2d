//! Reads and checks the parameters of the built-in freshness policies.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use serde_json_path::JsonPath;

use crate::{Judge, Plan};

pub fn parse_age(value: &Value) -> Result<Duration, &'static str> {
    let age = value.as_str().and_then(|text| humantime::parse_duration(text).ok());
    age.ok_or("write a length of time with its unit, such as \"90m\", \"12h\" or \"7d\"")
}

/// Parses a time, or a date, which means the start of that day. Without an offset, the time is in
/// UTC.
pub fn parse_time(value: &Value) -> Result<SystemTime, &'static str> {
    let parse = |text: &str| {
        let zoned = text.get(19..).and_then(|end| Some(19 + end.find(['+', '-'])?));
        let (time, zone) = text.split_at(zoned.unwrap_or(text.len()));
        let start = if time.len() == 10 { "T00:00:00" } else { "" };
        let time = humantime::parse_rfc3339_weak(&format!("{time}{start}")).ok()?;
        let Some(offset) = zone.get(1..) else { return Some(time) };
        let (hours, minutes) = offset.split_once(':')?;
        let minutes =
            u64::from(hours.parse::<u8>().ok()?) * 60 + u64::from(minutes.parse::<u8>().ok()?);
        let offset = Duration::from_secs(60 * minutes);
        if zone.starts_with('+') { time.checked_sub(offset) } else { time.checked_add(offset) }
    };
    value.as_str().and_then(parse).ok_or("write a time such as \"2026-03-01T09:30:00Z\", or a day")
}

/// Parses one URL or a list of them. A bare path is resolved against each service that the job
/// searches.
pub fn parse_version_urls(value: &Value, plan: &Plan) -> Result<BTreeSet<url::Url>, &'static str> {
    let origins = plan.targets().filter_map(|(_, it)| url::Url::parse(&it.replicas[0].origin).ok());
    let origins: BTreeSet<_> = origins.collect();
    let parse = |value: &Value, origin: &url::Url| {
        let text = value.as_str().filter(|text| text.starts_with('/') || text.contains("://"));
        let url = text.and_then(|text| origin.join(text).ok());
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or("write a URL, or a path on the job's host such as \"/products/_stats\"")?;
        let has_credential = !url.username().is_empty()
            || url.password().is_some()
            || url.query_pairs().any(|(name, _)| crate::secrets::is_credential(&name));
        match has_credential {
            true => {
                Err("leave the login out, since it is stored; on the job's host, the job's is used")
            }
            false => Ok(url),
        }
    };
    let values = value.as_array().filter(|all| !all.is_empty());
    let values = values.map_or(std::slice::from_ref(value), Vec::as_slice);
    let urls =
        values.iter().flat_map(|value| origins.iter().map(move |origin| parse(value, origin)));
    urls.collect()
}

/// Checks a parameter, and returns advice on fixing it as the error. `known` names the parameters
/// that built-in policies will read.
pub fn check_param(
    name: &str,
    value: &Value,
    known: &[&str],
    plan: &Plan,
) -> Result<(), &'static str> {
    match name {
        _ if crate::secrets::is_credential(name) => {
            Err("parameters are stored; let the policy read its secret from the environment")
        }
        _ if !known.contains(&name) => Ok(()),
        "maxAge" => parse_age(value).map(drop),
        "time" => parse_time(value).map(drop),
        "versionUrl" => parse_version_urls(value, plan).map(drop),
        "versionPath" => parse_version_path(value).map(drop),
        _ => value.as_str().map(drop).ok_or("write it as text"),
    }
}

pub fn parse_version_path(value: &Value) -> Result<JsonPath, &'static str> {
    let path = value.as_str().and_then(|text| JsonPath::parse(text).ok());
    path.ok_or("write a JSONPath such as \"$.index.version\"")
}

/// Lists the origins that a job calls for any purpose: to search, to ask for the index's version, or
/// to ask its judge.
pub fn called_origins(plan: &Plan) -> Vec<String> {
    let urls = plan.freshness.as_ref().and_then(|freshness| freshness.params.get("versionUrl"));
    let urls = urls.and_then(|urls| parse_version_urls(urls, plan).ok()).unwrap_or_default();
    let version_origins = urls.into_iter().map(|url| url.origin().ascii_serialization());
    let of_judge = plan.judge().into_iter().flat_map(Judge::origins);
    plan.origins().into_iter().chain(version_origins).chain(of_judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_may_be_a_day_or_have_an_offset() {
        let time = |text: &str| parse_time(&text.into()).ok();
        let midnight = Some(SystemTime::UNIX_EPOCH + Duration::from_secs(86_400));
        for text in [
            "1970-01-02",
            "1970-01-02 00:00:00",
            "1970-01-02T01:30:00+01:30",
            "1970-01-01T22:00:00.0-02:00",
        ] {
            assert_eq!(time(text), midnight, "{text}");
        }
        assert_eq!(
            [time("yesterday"), time("1970-01-02T00:00:00+1"), time("ééééééééééé")],
            [None; 3]
        );
    }
}
