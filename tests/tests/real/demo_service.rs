//! The demo service on Cranfield.

use rufous_tests::{DemoService, shared};
use serde_json::json;

use crate::cranfield::{self, QUERIES, assert_equal_to_pytrec_eval, mean, with_query};

#[test]
#[ignore = "needs ../shared and pytrec_eval; run tests/real-services"]
fn every_query_under_a_hundred_settings_scores_as_in_pytrec_eval() {
    let service = DemoService::on(&shared("cranfield"));
    let rows = cranfield::run(json!({
        "url": service.url(),
        "engine": "solr",
        "params": {"q": "{{query}}", "qf": "title^{{title}} text", "tie": "{{tie}}", "k1": "{{k1}}", "fl": "id"},
        "grid": {"title": [0, 0.5, 1, 2, 5], "tie": [0, 0.1, 0.3, 0.6, 1], "k1": [0.6, 1.2, 2, 3]},
    }));

    assert_eq!(rows.len(), QUERIES * 100);
    assert!(mean(&rows) > 0.3, "BM25 does better on Cranfield than {}", mean(&rows));
    assert_equal_to_pytrec_eval(&rows, service.url(), ["response.docs", "id"], |row| {
        let qf = format!("title^{} text", row.params["title"]);
        let (tie, k1) = (&row.params["tie"], &row.params["k1"]);
        with_query(
            "/select",
            &[("q", &row.query), ("qf", &qf), ("tie", tie), ("k1", k1), ("fl", "id")],
        )
    });
}
