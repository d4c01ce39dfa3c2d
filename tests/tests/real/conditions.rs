//! The manual's examples of templates and conditions, on the real engines.

use std::collections::BTreeSet;

use rufous_tests::shared;

use crate::cranfield::{
    self, QUERIES, Row, assert_equal_to_pytrec_eval, first_job_in, mean, provided, with_query,
};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cranfield");

/// Runs an example in which nothing may fail.
fn run(file: &str, job_name: &str, engine: &str) -> Vec<Row> {
    let data = format!("/data/cranfield={}", shared("cranfield").display());
    let arguments = ["--connection", &provided(engine), "--map-path", &data];
    cranfield::run_file(format!("{EXAMPLES}/{file}").as_ref(), job_name, &arguments)
}

#[test]
#[ignore = "needs OpenSearch; run tests/real-services"]
fn two_templates_are_compared_with_no_invalid_request() {
    let example = std::fs::read_to_string(format!("{EXAMPLES}/templates.hjson")).unwrap();
    assert_eq!(first_job_in("docs/templates.md"), example);
    let rows = run("templates.hjson", "cranfield-templates", "RUFOUS_TEST_OPENSEARCH");

    assert_eq!(rows.len(), QUERIES * (1 + 3 * 3 * 2));
    let with = |name: &str, value: &str| {
        mean(rows.iter().filter(|row| row.params.get(name).is_some_and(|own| own == value)))
    };
    // This is the worked example's baseline.
    assert_eq!(format!("{:.4}", with("template", "current")), "0.3615");
    let means = [with("fuzziness", "0"), with("fuzziness", "AUTO"), with("type", "cross_fields")];
    assert!(means.iter().all(|mean| *mean > 0.3), "{means:?}");
    assert_eq!(BTreeSet::from(means.map(f64::to_bits)).len(), 3);
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn solrs_optional_parameters_are_sent_only_where_they_mean_something() {
    let mut rows = run("solr-conditions.hjson", "cranfield-solr", "RUFOUS_TEST_SOLR");
    assert_eq!(rows.len(), QUERIES * 4 * (1 + 2 * 2));

    rows.truncate(400);
    let base = provided("RUFOUS_TEST_SOLR");
    assert_equal_to_pytrec_eval(&rows, &base, ["response.docs", "id"], |row| {
        let words = row.query.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
        let mut own = vec![
            ("q", Vec::from_iter(words).join(" ")),
            ("defType", "edismax".to_owned()),
            ("qf", format!("title^{} text^{}", row.params["title"], row.params["text"])),
            ("boost", "if(termfreq(title,'theori'),1.05,1)".to_owned()),
        ];
        if let Some(boost) = row.params.get("pairBoost") {
            own.extend([("pf2", format!("text^{boost}")), ("ps2", row.params["slop"].clone())]);
        }
        let own = Vec::from_iter(own.iter().map(|(name, value)| (*name, value.as_str())));
        with_query("/solr/products/select", &own)
    });
}
