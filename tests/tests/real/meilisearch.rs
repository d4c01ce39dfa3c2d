//! The Meilisearch preset on the real server.

use serde_json::json;

use crate::cranfield::{self, QUERIES, assert_equal_to_pytrec_eval, mean, provided, with_query};

#[test]
#[ignore = "needs Meilisearch; run tests/real-services"]
fn the_preset_scores_as_pytrec_eval_does_by_get_and_by_post() {
    let base = provided("RUFOUS_TEST_MEILISEARCH");
    let path = "/indexes/cranfield/search";
    for (place, field) in [("params", json!("{{field}}")), ("body", json!(["{{field}}"]))] {
        let rows = cranfield::run(json!({
            "url": format!("{base}{path}"),
            "engine": "meilisearch",
            "idField": "_id",
            place: {"q": "{{query}}", "attributesToSearchOn": field},
            "grid": {"field": ["title", "text"]},
        }));

        assert_eq!(rows.len(), QUERIES * 2);
        assert!(mean(&rows) > 0.0);
        assert_equal_to_pytrec_eval(&rows, &base, ["hits", "_id"], |row| {
            with_query(
                path,
                &[
                    ("q", &row.query),
                    ("attributesToSearchOn", &row.params["field"]),
                    ("limit", "10"),
                ],
            )
        });
    }
}
